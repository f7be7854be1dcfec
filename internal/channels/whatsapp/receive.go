package whatsapp

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/transport"
)

// Challenge implements channel.Challenger.
func (a *adapter) Challenge(_ context.Context, webhook channel.Webhook) (string, error) {
	query := webhook.Request.URL.Query()
	knowsToken := hmac.Equal([]byte(query.Get("hub.verify_token")), []byte(a.config.VerifyToken))
	if query.Get("hub.mode") != "subscribe" || !knowsToken {
		return "", &channel.WebhookError{
			Forbidden: true,
			Reason:    "hub.mode must be subscribe, and hub.verify_token the channel's verifyToken",
		}
	}
	return query.Get("hub.challenge"), nil
}

// Receive implements channel.Channel.
func (a *adapter) Receive(_ context.Context, webhook channel.Webhook) (channel.Batch, error) {
	if !a.isSigned(webhook) {
		return channel.Batch{}, &channel.WebhookError{
			Forbidden: true,
			Reason:    "X-Hub-Signature-256 does not match the body; check the channel's appSecret",
		}
	}

	var body webhookBody
	if err := json.Unmarshal(webhook.Body, &body); err != nil {
		return channel.Batch{}, &channel.WebhookError{Reason: fmt.Sprintf("the body is not a WhatsApp webhook: %.200v", err)}
	}
	return body.batch(), nil
}

func (a *adapter) isSigned(webhook channel.Webhook) bool {
	mac := hmac.New(sha256.New, []byte(a.config.AppSecret))
	mac.Write(webhook.Body)
	want := "sha256=" + hex.EncodeToString(mac.Sum(nil))
	return hmac.Equal([]byte(webhook.Request.Header.Get("X-Hub-Signature-256")), []byte(want))
}

// Download implements channel.Downloader. Meta gives a media id, and a first request turns it into a URL.
func (a *adapter) Download(ctx context.Context, attachment channel.Attachment) (io.ReadCloser, error) {
	answer, err := transport.Get(ctx, a.urlOf(attachment.ID), a.credentials())
	if err != nil {
		return nil, err
	}
	defer answer.Close()

	var media struct{ URL string }
	if err := json.NewDecoder(io.LimitReader(answer, transport.MaxAnswerBytes)).Decode(&media); err != nil {
		return nil, err
	}
	return transport.Get(ctx, media.URL, a.credentials())
}
