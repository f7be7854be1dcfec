// Package whatsapptest mocks Meta's Cloud API, and the webhooks that Meta sends.
package whatsapptest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

// The values in a Server's Config.
const (
	PhoneNumberID = "2200"
	AccessToken   = "meta-access-token"
	AppSecret     = "meta-app-secret"
	VerifyToken   = "meta-verify-token"
)

// Meta's error codes.
const (
	codeInvalidToken     = 190
	codeInvalidParameter = 131009
	codeWindowClosed     = 131047
)

type object = channeltest.Object

// A Server mocks the Cloud API. It takes free text only for a user whose message
// it has delivered, with a timestamp in the last 24 hours.
type Server struct {
	channeltest.Mock

	mu        sync.Mutex
	lastHeard map[string]time.Time
	receipts  []gjson.Result
}

// Start runs a Server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{lastHeard: map[string]time.Time{}}
	s.Listen(t, channeltest.Format{
		IDPrefix: "wamid.out",
		Accepted: func(messageID string) string {
			return fmt.Sprintf(`{"messaging_product":"whatsapp","messages":[{"id":%q}]}`, messageID)
		},
		Refused: func(_, code int, reason string) string {
			return fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, code, reason)
		},
	})
	s.Handle("POST /{version}/"+PhoneNumberID+"/messages", s.authenticated(s.serveMessage))
	s.Handle("GET /{version}/"+channeltest.PhotoID, s.authenticated(s.servePhotoURL))
	s.Handle("GET /file", s.authenticated(channeltest.ServePhoto))
	return s
}

// Config is an entry of the config's channels, with any further members.
func (s *Server) Config(id, agent string, more ...object) object {
	config := object{
		"id":            id,
		"type":          "whatsapp",
		"agent":         agent,
		"baseUrl":       s.URL,
		"phoneNumberId": PhoneNumberID,
		"accessToken":   AccessToken,
		"appSecret":     AppSecret,
		"verifyToken":   VerifyToken,
	}
	return channeltest.Merge(config, more...)
}

// Receipts lists the read receipts so far.
func (s *Server) Receipts() []gjson.Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.receipts)
}

func (s *Server) authenticated(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+AccessToken {
			s.Refuse(w, http.StatusUnauthorized, codeInvalidToken, "Invalid OAuth access token")
			return
		}
		serve(w, r)
	}
}

func (s *Server) servePhotoURL(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, `{"url":"%s/file"}`, s.URL)
}

func (s *Server) serveMessage(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The node has stopped.
	}
	if err := Check(body); err != nil {
		s.RefuseMalformed(w, codeInvalidParameter, err)
		return
	}

	request := gjson.ParseBytes(body)
	if request.Get("status").Exists() {
		s.recordReceipt(request)
		fmt.Fprint(w, `{"success":true}`)
		return
	}

	message := channeltest.Sent{
		To:      cmp.Or(request.Get("to").Str, request.Get("recipient").Str),
		Text:    request.Get("text.body").Str + request.Get("image.caption").Str + request.Get("interactive.body.text").Str,
		Request: request,
	}
	refusalCode := 0
	if request.Get("type").Str != "template" && !s.windowIsOpen(message.To) {
		refusalCode = codeWindowClosed
	}
	s.AnswerMessage(w, message, refusalCode)
}

func (s *Server) recordReceipt(request gjson.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.receipts = append(s.receipts, request)
}

func (s *Server) windowIsOpen(to string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.lastHeard[strings.TrimPrefix(to, "+")]) <= 24*time.Hour
}

func (s *Server) openWindow(address string, at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.After(s.lastHeard[address]) {
		s.lastHeard[address] = at
	}
}
