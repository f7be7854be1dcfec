package channels

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
)

// Meta's error codes.
const metaWindowClosed = 131047

var (
	metaRetriable = []int{4, 80007, 130429, 131056, 131000, 131016, 131057}
	metaAlerting  = []int{0, 10, 190, 368, 131031, 131042, 131048}
)

// maxTemplateText leaves room in a template's 1,024 characters for its own words.
const maxTemplateText = 700

// An object is a part of a request to Meta.
type object map[string]any

func (wa whatsApp) send(ctx context.Context, to address, m render.Message) outcome {
	kind, content := metaContent(m)
	return wa.sendTyped(ctx, to, kind, content)
}

func metaContent(m render.Message) (kind string, content object) {
	switch m.Kind {
	case render.KindText:
		return "text", object{"body": m.Text}
	case render.KindImage:
		image := object{"link": m.Image}
		if m.Text != "" {
			image["caption"] = m.Text
		}
		return "image", image
	}
	return "interactive", interactive(m, "reply")
}

// interactive serves for a message and for a card, whose buttons have another type.
func interactive(m render.Message, buttonType string) object {
	o := object{}
	if m.Text != "" {
		o["body"] = object{"text": m.Text}
	}
	if m.Image != "" {
		o["header"] = object{"type": "image", "image": object{"link": m.Image}}
	}
	var items []object
	switch m.Kind {
	case render.KindButtons:
		for _, option := range m.Options {
			items = append(items, object{"type": buttonType, buttonType: object{"id": option.ID, "title": option.Title}})
		}
		o["type"], o["action"] = "button", object{"buttons": items}
	case render.KindList:
		for i, option := range m.Options {
			items = append(items, object{"id": option.ID, "title": option.Title})
			if option.Description != "" {
				items[i]["description"] = option.Description
			}
		}
		o["type"], o["action"] = "list", object{"button": m.ListButton, "sections": []object{{"title": m.ListButton, "rows": items}}}
	case render.KindLink:
		o["type"], o["action"] = "cta_url", object{"name": "cta_url", "parameters": object{"display_text": m.Link.Label, "url": m.Link.URL}}
	case render.KindCarousel:
		for i, card := range m.Cards {
			items = append(items, interactive(card, "quick_reply"))
			items[i]["card_index"] = i
			items[i]["type"] = "cta_url"
		}
		o["type"], o["action"] = "carousel", object{"cards": items}
	}
	return o
}

func (wa whatsApp) sendTemplate(ctx context.Context, to address, reply render.Reply) outcome {
	t := wa.config.Template
	template := object{"name": t.Name, "language": object{"code": t.Language}}
	if t.WithText {
		var words []string // a parameter has no line breaks
		for _, m := range reply.Messages {
			words = append(words, strings.Fields(cmp.Or(m.Text, m.Image))...)
		}
		text := render.Shorten(strings.Join(words, " "), maxTemplateText)
		template["components"] = []object{{"type": "body", "parameters": []object{{"type": "text", "text": text}}}}
	}
	return wa.sendTyped(ctx, to, "template", template)
}

func (wa whatsApp) sendTyped(ctx context.Context, to address, kind string, content object) outcome {
	request := object{"type": kind, kind: content}
	if to.phone != "" {
		request["to"] = to.phone
	} else {
		request["recipient"] = to.userID
	}
	status, body, lost := wa.post(ctx, request)
	if lost != nil {
		return *lost
	}
	var answer struct {
		Messages []struct{ ID string }
		Error    *struct {
			Code    int
			Message string
			Data    struct{ Details string } `json:"error_data"`
		}
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page is judged by its status
	switch e := answer.Error; {
	case status < 300 && len(answer.Messages) > 0:
		return outcome{status: session.DeliveryAccepted, messageID: answer.Messages[0].ID}
	case e == nil:
		return judged(status, 0, "")
	default:
		o := judged(status, e.Code, strings.TrimSuffix(e.Message+": "+e.Data.Details, ": "))
		if slices.Contains(metaRetriable, e.Code) {
			o.status = session.DeliveryRetrying
		}
		o.alert = o.alert || slices.Contains(metaAlerting, e.Code) || e.Code/100 == 2
		return o
	}
}

// markRead shows the blue ticks. Nothing depends on its success.
func (wa whatsApp) markRead(ctx context.Context, messageID string, typing bool) {
	request := object{"status": "read", "message_id": messageID}
	if typing {
		request["typing_indicator"] = object{"type": "text"}
	}
	wa.post(ctx, request)
}

func (wa whatsApp) post(ctx context.Context, request object) (int, []byte, *outcome) {
	request["messaging_product"] = "whatsapp"
	header := wa.credentials()
	header.Set("Content-Type", "application/json")
	return post(ctx, wa.urlOf(wa.config.PhoneNumberID)+"/messages", header, bytes.NewReader(jsonx.Must(request)))
}

func (wa whatsApp) download(ctx context.Context, mediaID string) ([]byte, error) {
	var media struct{ URL string }
	answer, err := fetch(ctx, wa.urlOf(mediaID), wa.credentials())
	if err == nil {
		err = json.Unmarshal(answer, &media)
	}
	if err != nil {
		return nil, err
	}
	return fetch(ctx, media.URL, wa.credentials())
}

func (wa whatsApp) urlOf(id string) string {
	return wa.config.BaseURL + "/" + wa.config.APIVersion + "/" + url.PathEscape(id)
}

func (wa whatsApp) credentials() http.Header {
	return http.Header{"Authorization": {"Bearer " + wa.config.AccessToken}}
}
