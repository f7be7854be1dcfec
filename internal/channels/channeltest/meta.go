package channeltest

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// What Meta's Config holds.
const (
	PhoneNumberID = "2200"
	AccessToken   = "meta-access-token"
	AppSecret     = "meta-app-secret"
	VerifyToken   = "meta-verify-token"
)

// Meta mocks the Cloud API. Free text goes only to someone whose message it has
// delivered, with a timestamp of the last 24 hours.
type Meta struct {
	Mock
	heard    map[string]time.Time
	receipts []gjson.Result
}

// StartMeta runs the mock until the test ends.
func StartMeta(t testing.TB) *Meta {
	m := &Meta{heard: map[string]time.Time{}}
	m.idPrefix, m.refuse = "wamid.out", func(w http.ResponseWriter, status, code int, message string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, code, message)
	}
	m.start(t)
	for pattern, serve := range map[string]http.HandlerFunc{
		"POST /{version}/" + PhoneNumberID + "/messages": m.serveMessage,
		"GET /{version}/" + PhotoID:                      func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"url":"%s/file"}`, m.URL) },
		"GET /file":                                      func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(Photo) },
	} {
		m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+AccessToken {
				m.refuse(w, http.StatusUnauthorized, 190, "Invalid OAuth access token")
				return
			}
			serve(w, r)
		})
	}
	return m
}

// Config is an entry of the config's channels, with any further members.
func (m *Meta) Config(id, agent string, more ...Object) Object {
	config := Object{
		"id": id, "type": "whatsapp", "agent": agent, "baseUrl": m.URL,
		"phoneNumberId": PhoneNumberID, "accessToken": AccessToken, "appSecret": AppSecret, "verifyToken": VerifyToken,
	}
	for _, members := range more {
		maps.Copy(config, members)
	}
	return config
}

// Receipts lists the read receipts so far.
func (m *Meta) Receipts() (receipts []gjson.Result) {
	m.locked(func() { receipts = slices.Clone(m.receipts) })
	return receipts
}

func (m *Meta) serveMessage(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the node has stopped
	}
	if err := CheckMeta(body); err != nil {
		m.reject(w, 131009, err)
		return
	}
	request := gjson.ParseBytes(body)
	if request.Get("status").Exists() {
		m.locked(func() { m.receipts = append(m.receipts, request) })
		fmt.Fprint(w, `{"success":true}`)
		return
	}
	s := Sent{To: cmp.Or(request.Get("to").Str, request.Get("recipient").Str), Request: request}
	s.Text = request.Get("text.body").Str + request.Get("image.caption").Str + request.Get("interactive.body.text").Str
	refusal := 0
	m.locked(func() {
		if request.Get("type").Str != "template" && time.Since(m.heard[strings.TrimPrefix(s.To, "+")]) > 24*time.Hour {
			refusal = 131047
		}
	})
	m.accept(w, s, refusal, `{"messaging_product":"whatsapp","messages":[{"id":%q}]}`)
}

// Message is an inbound message of a type, sent now. from is a phone number
// without its plus, or a user id such as US.9a.
func Message(id, from, kind string, content Object) Object {
	member := "from"
	if strings.Contains(from, ".") {
		member = "from_user_id"
	}
	return Object{"id": id, member: from, "timestamp": strconv.FormatInt(time.Now().Unix(), 10), "type": kind, kind: content}
}

// Text is Message for a text.
func Text(id, from, text string) Object { return Message(id, from, "text", Object{"body": text}) }

// Status reports on a sent message, with an error's code unless that is 0.
func Status(s Sent, status string, code int) Object {
	update := Object{"id": s.ID, "status": status, "recipient_id": strings.TrimPrefix(s.To, "+")}
	if code != 0 {
		update["errors"] = []Object{{"code": code, "title": "Reported by the mock"}}
	}
	return update
}

// Deliver posts messages and statuses as one signed webhook, each in an entry of
// its own. Every sender is named Ada.
func (m *Meta) Deliver(t testing.TB, webhook string, updates ...Object) Response {
	t.Helper()
	var entries []Object
	for _, update := range updates {
		value := Object{"metadata": Object{"phone_number_id": PhoneNumberID}, "statuses": []Object{update}}
		if update["status"] == nil {
			value["messages"] = value["statuses"]
			value["statuses"] = nil
			value["contacts"] = []Object{{"profile": Object{"name": "Ada"}, "wa_id": update["from"], "user_id": update["from_user_id"]}}
			seconds, _ := strconv.ParseInt(fmt.Sprint(update["timestamp"]), 10, 64)
			m.locked(func() {
				for _, address := range []string{fmt.Sprint(update["from"]), fmt.Sprint(update["from_user_id"])} {
					m.heard[address] = time.Unix(max(seconds, m.heard[address].Unix()), 0)
				}
			})
		}
		entries = append(entries, Object{"id": "1", "changes": []Object{{"field": "messages", "value": value}}})
	}
	body, _ := json.Marshal(Object{"object": "whatsapp_business_account", "entry": entries})
	return Post(t, webhook, MetaSignature(AppSecret, string(body)), string(body))
}

// MetaSignature is the header that signs a webhook's body.
func MetaSignature(secret, body string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
}
