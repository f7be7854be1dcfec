package whatsapptest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

// Message is an inbound message of any type, sent now. from is a phone number
// without its plus, or a user id such as US.9a.
func Message(id, from, kind string, content object) object {
	senderKey := "from"
	if strings.Contains(from, ".") {
		senderKey = "from_user_id"
	}
	return object{
		"id":        id,
		senderKey:   from,
		"timestamp": strconv.FormatInt(time.Now().Unix(), 10),
		"type":      kind,
		kind:        content,
	}
}

// Text is an inbound text message.
func Text(id, from, text string) object {
	return Message(id, from, "text", object{"body": text})
}

// Status reports on a sent message. It carries an error unless code is 0.
func Status(sent channeltest.Sent, status string, code int) object {
	update := object{"id": sent.ID, "status": status, "recipient_id": strings.TrimPrefix(sent.To, "+")}
	if code != 0 {
		update["errors"] = []object{{"code": code, "title": "Reported by the mock"}}
	}
	return update
}

// Deliver posts messages and statuses as one signed webhook.
func (s *Server) Deliver(t testing.TB, webhookURL string, updates ...object) channeltest.Response {
	t.Helper()
	body := s.Webhook(updates...)
	return channeltest.Post(t, webhookURL, Signature(AppSecret, body), body)
}

// Webhook returns a body that has each update in an entry of its own, and opens
// the window of each message's sender. Every sender is named Ada.
func (s *Server) Webhook(updates ...object) string {
	var entries []object
	for _, update := range updates {
		change := object{"field": "messages", "value": s.valueOf(update)}
		entries = append(entries, object{"id": "1", "changes": []object{change}})
	}
	body, _ := json.Marshal(object{"object": "whatsapp_business_account", "entry": entries})
	return string(body)
}

func (s *Server) valueOf(update object) object {
	value := object{"metadata": object{"phone_number_id": PhoneNumberID}}
	if update["status"] != nil {
		value["statuses"] = []object{update}
		return value
	}

	seconds, _ := strconv.ParseInt(fmt.Sprint(update["timestamp"]), 10, 64)
	s.openWindow(fmt.Sprint(update["from"]), time.Unix(seconds, 0))
	s.openWindow(fmt.Sprint(update["from_user_id"]), time.Unix(seconds, 0))

	contact := object{"profile": object{"name": "Ada"}, "wa_id": update["from"], "user_id": update["from_user_id"]}
	value["contacts"] = []object{contact}
	value["messages"] = []object{update}
	return value
}

// Signature is the header that signs a webhook's body.
func Signature(secret, body string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
}
