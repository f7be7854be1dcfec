package twilio

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/transport"
)

// codeOptedOut refuses a message to a user who has told Twilio to stop.
const codeOptedOut = 21610

// Send implements channel.Channel.
func (a *adapter) Send(ctx context.Context, out channel.Outbound) (channel.Delivery, error) {
	target := a.config.BaseURL + "/2010-04-01/Accounts/" + url.PathEscape(a.config.AccountSID) + "/Messages.json"
	header := a.credentials()
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	form := a.formOf(out.To, out.Message)

	answer, failure := transport.Post(ctx, target, header, strings.NewReader(form.Encode()))
	if failure != nil {
		return *failure, nil
	}
	return deliveryOf(answer), nil
}

func (a *adapter) formOf(to channel.Address, message channel.Message) url.Values {
	fields := map[string]string{
		"To":                  to.Phone,
		"From":                a.config.From,
		"MessagingServiceSid": a.config.MessagingServiceSID,
		"Body":                message.Text,
		"MediaUrl":            message.Image,
		// This is empty without a publicUrl, as Twilio refuses a message whose callback it cannot reach.
		"StatusCallback": a.webhookURL,
	}
	form := url.Values{}
	for name, value := range fields {
		if value != "" {
			form.Set(name, value)
		}
	}
	return form
}

func deliveryOf(answer transport.Answer) channel.Delivery {
	var body struct {
		SID     string
		Code    int
		Message string
	}
	_ = json.Unmarshal(answer.Body, &body) // A proxy's page is classified by its status.
	if answer.Status < 300 && body.SID != "" {
		return channel.Delivery{Status: channel.Accepted, MessageID: body.SID}
	}

	delivery := answer.Classify(body.Code, body.Message)
	delivery.OptedOut = body.Code == codeOptedOut
	return delivery
}
