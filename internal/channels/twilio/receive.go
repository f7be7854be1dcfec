package twilio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/transport"
)

// maxMedia is the most attachments that a message has.
const maxMedia = 10

// statuses has the values of MessageStatus that are worth recording.
var statuses = map[string]channel.Status{
	"sent":        channel.Sent,
	"delivered":   channel.Delivered,
	"read":        channel.Read,
	"undelivered": channel.Failed,
	"failed":      channel.Failed,
}

// optOutTypes has the values of OptOutType, which says that Twilio has answered a keyword.
var optOutTypes = map[string]channel.Keyword{"STOP": channel.Stop, "START": channel.Start, "HELP": channel.Help}

// Receive implements channel.Channel.
func (a *adapter) Receive(_ context.Context, webhook channel.Webhook) (channel.Batch, error) {
	form, err := url.ParseQuery(string(webhook.Body))
	if err != nil {
		return channel.Batch{}, &channel.WebhookError{Reason: fmt.Sprintf("the body is not a form: %.200v", err)}
	}
	if err := a.checkSignature(webhook.Request, form); err != nil {
		return channel.Batch{}, err
	}

	batch := channel.Batch{Response: []byte("<Response/>"), ResponseType: "text/xml"}
	status := form.Get("MessageStatus")
	if status != "" && status != "received" {
		batch.Reports = reportsOf(form)
		return batch, nil
	}
	if form.Get("MessageSid") == "" || form.Get("From") == "" {
		return channel.Batch{}, &channel.WebhookError{Reason: "a message needs MessageSid and From"}
	}
	batch.Messages = []channel.Inbound{inboundOf(form)}
	return batch, nil
}

// reportsOf returns the form's report, or none if its status is not worth recording.
func reportsOf(form url.Values) []channel.Report {
	reported := form.Get("MessageStatus")
	status, known := statuses[reported]
	if !known {
		return nil
	}

	code, _ := strconv.Atoi(form.Get("ErrorCode"))
	delivery := channel.Delivery{Status: status, MessageID: form.Get("MessageSid"), Code: code, OptedOut: code == codeOptedOut}
	if status == channel.Failed {
		delivery.Reason = cmp.Or(form.Get("ErrorMessage"), "Twilio reports the message as "+reported)
	}
	return []channel.Report{{Delivery: delivery, To: channel.Address{Phone: form.Get("To")}}}
}

func inboundOf(form url.Values) channel.Inbound {
	inbound := channel.Inbound{
		ID:       form.Get("MessageSid"),
		From:     channel.Address{Phone: form.Get("From")},
		Text:     form.Get("Body"),
		Answered: optOutTypes[form.Get("OptOutType")],
	}
	for i := range maxMedia {
		mediaURL := form.Get("MediaUrl" + strconv.Itoa(i))
		contentType := form.Get("MediaContentType" + strconv.Itoa(i))
		switch {
		case strings.HasPrefix(contentType, "image/"):
			inbound.Attachments = append(inbound.Attachments, channel.Attachment{Kind: channel.KindImage, ID: mediaURL})
		case mediaURL != "":
			inbound.Attachments = append(inbound.Attachments, channel.Attachment{Kind: cmp.Or(contentType, "file"), ID: mediaURL})
		}
	}
	return inbound
}

// Download implements channel.Downloader. The account's credentials go only to Twilio.
func (a *adapter) Download(ctx context.Context, attachment channel.Attachment) (io.ReadCloser, error) {
	if !strings.HasPrefix(attachment.ID, a.config.BaseURL+"/") {
		return nil, errors.New("its URL is not under the channel's baseUrl")
	}
	return transport.Get(ctx, attachment.ID, a.credentials())
}
