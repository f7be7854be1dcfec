package whatsapp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/transport"
)

// serviceWindow is how long after a user's message WhatsApp takes free text.
const serviceWindow = 24 * time.Hour

// codeWindowClosed refuses free text outside the service window.
const codeWindowClosed = 131047

var (
	// retriableCodes say that Meta did not take the message, and may take it later.
	retriableCodes = []int{4, 80007, 130429, 131056, 131000, 131016, 131057}
	// accountCodes say that something is wrong with the token or the account.
	accountCodes = []int{0, 10, 190, 368, 131031, 131042, 131048}
)

// Send implements channel.Channel. Outside the service window, the channel's
// template goes in place of the whole reply.
func (a *adapter) Send(ctx context.Context, out channel.Outbound) (channel.Delivery, error) {
	template := a.config.Template
	if template == nil || out.Part != 1 {
		// Meta is left to judge the window, since a call opens it too.
		return a.sendRequest(ctx, messageRequest(out.To, out.Message)), nil
	}

	if time.Since(out.LastHeard) < serviceWindow {
		delivery := a.sendRequest(ctx, messageRequest(out.To, out.Message))
		if delivery.Code != codeWindowClosed {
			return delivery, nil
		}
	}
	delivery := a.sendRequest(ctx, templateRequest(out.To, template, out.Reply))
	delivery.Template = template.Name
	return delivery, nil
}

// MarkRead implements channel.ReadMarker.
func (a *adapter) MarkRead(ctx context.Context, receipt channel.ReadReceipt) error {
	answer, failure := a.post(ctx, readRequest(receipt))
	switch {
	case failure != nil:
		return errors.New(failure.Reason)
	case answer.Status != http.StatusOK:
		return errors.New(deliveryOf(answer).Reason)
	}
	return nil
}

func (a *adapter) sendRequest(ctx context.Context, body request) channel.Delivery {
	answer, failure := a.post(ctx, body)
	if failure != nil {
		return *failure
	}
	return deliveryOf(answer)
}

func (a *adapter) post(ctx context.Context, body request) (transport.Answer, *channel.Delivery) {
	header := a.credentials()
	header.Set("Content-Type", "application/json")
	return transport.Post(ctx, a.urlOf(a.config.PhoneNumberID)+"/messages", header, bytes.NewReader(jsonx.Must(body)))
}

func deliveryOf(answer transport.Answer) channel.Delivery {
	var body struct {
		Messages []struct{ ID string }
		Error    *struct {
			Code    int
			Message string
			Data    struct{ Details string } `json:"error_data"`
		}
	}
	_ = json.Unmarshal(answer.Body, &body) // A proxy's page is classified by its status.
	if answer.Status < 300 && len(body.Messages) > 0 {
		return channel.Delivery{Status: channel.Accepted, MessageID: body.Messages[0].ID}
	}
	if body.Error == nil {
		return answer.Classify(0, "")
	}

	code := body.Error.Code
	delivery := answer.Classify(code, strings.TrimSuffix(body.Error.Message+": "+body.Error.Data.Details, ": "))
	if slices.Contains(retriableCodes, code) {
		delivery.Status = channel.Retrying
	}
	lacksPermission := code >= 200 && code <= 299
	if lacksPermission || slices.Contains(accountCodes, code) {
		delivery.Alert = true
	}
	return delivery
}
