package channels

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
)

// whatsApp speaks Meta's Cloud API.
type whatsApp struct{ config Config }

type metaValue struct {
	Metadata struct {
		PhoneNumberID string `json:"phone_number_id"`
	}
	Contacts []struct {
		Profile struct{ Name string }
		Phone   string `json:"wa_id"`
		UserID  string `json:"user_id"`
	}
	// Each is read apart, so that one of a new shape does not lose the others.
	Messages []json.RawMessage
	Statuses []struct {
		ID, Status string
		Phone      string `json:"recipient_id"`
		UserID     string `json:"recipient_user_id"`
		Errors     []struct {
			Code  int
			Title string
		}
	}
}

type metaMessage struct {
	ID, From, Type string
	UserID         string `json:"from_user_id"`
	Timestamp      json.Number
	Context        struct{ ID string }
	Text           struct{ Body string }
	Button         struct{ Payload, Text string }
	Interactive    struct {
		Button metaTap `json:"button_reply"`
		Row    metaTap `json:"list_reply"`
	}
	Image, Video, Document struct{ ID, Caption string }
	Location               struct {
		Latitude, Longitude json.Number
		Name, Address       string
	}
	Reaction struct {
		MessageID string `json:"message_id"`
		Emoji     string
	}
}

type metaTap struct{ ID, Title string }

var metaStatuses = map[string]string{
	"sent": session.DeliverySent, "delivered": session.DeliveryDelivered, "read": session.DeliveryRead,
	"played": session.DeliveryRead, "failed": session.DeliveryFailed,
}

// challenge answers the GET by which Meta checks a webhook.
func (wa whatsApp) challenge(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	if query.Get("hub.mode") != "subscribe" || !hmac.Equal([]byte(query.Get("hub.verify_token")), []byte(wa.config.VerifyToken)) {
		return fault.New(fault.Forbidden, "hub.mode must be subscribe, and hub.verify_token the channel's verifyToken")
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write([]byte(query.Get("hub.challenge"))) // a client that has left needs no answer
	return nil
}

func (whatsApp) acknowledge(w http.ResponseWriter) { w.WriteHeader(http.StatusOK) }

func (wa whatsApp) read(r *http.Request, body []byte) (updates []update, err error) {
	mac := hmac.New(sha256.New, []byte(wa.config.AppSecret))
	mac.Write(body)
	if !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) {
		return nil, fault.New(fault.Forbidden, "X-Hub-Signature-256 does not match the body; check the channel's appSecret")
	}
	var webhook struct {
		Entry []struct {
			Changes []struct {
				Field string
				Value json.RawMessage
			}
		}
	}
	if err := json.Unmarshal(body, &webhook); err != nil {
		return nil, fault.New(fault.InvalidRequest, "the body is not a WhatsApp webhook: %.200v", err)
	}
	for _, entry := range webhook.Entry {
		for _, change := range entry.Changes {
			if change.Field == "messages" {
				var value metaValue
				_ = json.Unmarshal(change.Value, &value) // valid JSON; a member of another type stays empty
				updates = append(updates, value.updates()...)
			}
		}
	}
	slices.SortStableFunc(updates, func(a, b update) int { return a.time().Compare(b.time()) })
	return updates, nil
}

func (u update) time() (at time.Time) {
	if u.message != nil {
		return u.message.at
	}
	return at
}

func (v metaValue) updates() (updates []update) {
	names := map[string]string{}
	for _, contact := range v.Contacts {
		names[contact.Phone] = contact.Profile.Name
		names[contact.UserID] = contact.Profile.Name
	}
	for _, raw := range v.Messages {
		var m metaMessage
		_ = json.Unmarshal(raw, &m) // as above
		sender := cmp.Or(m.UserID, m.From)
		// Nobody wrote these: a changed number, or a reaction taken back.
		if m.ID == "" || sender == "" || m.Type == "system" || m.Type == "reaction" && m.Reaction.Emoji == "" {
			continue
		}
		in := m.inbound()
		in.name = names[sender]
		updates = append(updates, update{number: v.Metadata.PhoneNumberID, peer: metaAddress(m.From, m.UserID), message: in})
	}
	for _, s := range v.Statuses {
		status := &session.Delivery{Status: metaStatuses[s.Status], MessageID: s.ID}
		if len(s.Errors) > 0 {
			status.Code = s.Errors[0].Code
			status.Reason = s.Errors[0].Title
		}
		if status.Status != "" {
			updates = append(updates, update{number: v.Metadata.PhoneNumberID, peer: metaAddress(s.Phone, s.UserID), status: status})
		}
	}
	return updates
}

func metaAddress(phone, userID string) address {
	if phone != "" {
		phone = "+" + strings.TrimPrefix(phone, "+")
	}
	return address{phone, userID}
}

func (m metaMessage) inbound() *inbound {
	in := &inbound{id: m.ID, quoted: m.Context.ID, at: time.Now()}
	if seconds, err := m.Timestamp.Int64(); err == nil && seconds > 0 && seconds <= in.at.Unix() {
		in.at = time.Unix(seconds, 0)
	}
	switch m.Type {
	case "text":
		in.text = m.Text.Body
	case "interactive":
		tap := cmp.Or(m.Interactive.Button, m.Interactive.Row)
		in.tapped = tap.ID
		in.text = tap.Title
	case "button":
		in.tapped = m.Button.Payload
		in.text = m.Button.Text
	case "image":
		in.images = []string{m.Image.ID}
		in.text = m.Image.Caption
	case "location":
		place := strings.Trim(m.Location.Name+", "+m.Location.Address, ", ")
		in.text = strings.TrimSpace(fmt.Sprintf("[Location: %s, %s] %s", m.Location.Latitude, m.Location.Longitude, place))
	case "reaction":
		in.text = m.Reaction.Emoji
		in.quoted = m.Reaction.MessageID
	default:
		in.text = m.Video.Caption + m.Document.Caption
		in.unreadable = cmp.Or(m.Type, "message")
	}
	return in
}
