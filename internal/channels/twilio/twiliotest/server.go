// Package twiliotest mocks Twilio's Messaging API, and the webhooks that Twilio sends.
package twiliotest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

// The values in a Server's Config.
const (
	AccountSID = "AC00000000000000000000000000000000"
	AuthToken  = "twilio-auth-token"
	Number     = "+15550100"
)

// Twilio's error codes.
const (
	codeUnauthenticated = 20003
	codeOptedOut        = 21610
	codeInvalidBody     = 21617
)

const (
	accountPath = "/2010-04-01/Accounts/" + AccountSID
	photoPath   = accountPath + "/Media/" + channeltest.PhotoID
)

// A Server mocks the Messaging API. It refuses to send to a user whose STOP it has delivered.
type Server struct {
	channeltest.Mock

	mu       sync.Mutex
	optedOut map[string]bool
}

// Start runs a Server until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{optedOut: map[string]bool{}}
	s.Listen(t, channeltest.Format{
		IDPrefix: "SMout",
		Accepted: func(messageID string) string {
			return fmt.Sprintf(`{"sid":%q,"status":"queued"}`, messageID)
		},
		Refused: func(status, code int, reason string) string {
			return fmt.Sprintf(`{"code":%d,"message":%q,"status":%d}`, code, reason, status)
		},
	})
	s.Handle("POST "+accountPath+"/Messages.json", s.authenticated(s.serveMessage))
	s.Handle("GET "+photoPath, s.authenticated(channeltest.ServePhoto))
	return s
}

// Config is an entry of the config's channels, with any further members.
func (s *Server) Config(id, agent string, more ...channeltest.Object) channeltest.Object {
	config := channeltest.Object{
		"id":         id,
		"type":       "twilio",
		"agent":      agent,
		"baseUrl":    s.URL,
		"accountSid": AccountSID,
		"authToken":  AuthToken,
		"from":       Number,
	}
	return channeltest.Merge(config, more...)
}

// PhotoURL is the MediaUrl of channeltest.Photo.
func (s *Server) PhotoURL() string {
	return s.URL + photoPath
}

// Check returns why Twilio would refuse a request to Messages.json.
func Check(form url.Values) error {
	var c channeltest.Checker
	body := form.Get("Body")
	c.Require(channeltest.E164.MatchString(form.Get("To")), "To is not a phone number")
	c.Require(form.Has("From") || form.Has("MessagingServiceSid"), "From or MessagingServiceSid is required")
	c.Require(strings.TrimSpace(body) != "" || form.Has("MediaUrl"), "Body or MediaUrl is required")
	c.Require(channeltest.Length(body) <= 1600, "Body has %d characters", channeltest.Length(body))
	c.Require(len(form["MediaUrl"]) <= 10, "over 10 MediaUrls")
	for _, address := range slices.Concat(form["MediaUrl"], form["StatusCallback"]) {
		c.Require(channeltest.WebURL.MatchString(address), "%q is not a web URL", address)
	}
	return c.Err()
}

func (s *Server) authenticated(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if user != AccountSID || password != AuthToken {
			s.Refuse(w, http.StatusUnauthorized, codeUnauthenticated, "Authenticate")
			return
		}
		serve(w, r)
	}
}

func (s *Server) serveMessage(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		return // The node has stopped.
	}
	if err := Check(r.PostForm); err != nil {
		s.RefuseMalformed(w, codeInvalidBody, err)
		return
	}

	fields := map[string]string{}
	for name := range r.PostForm {
		fields[name] = r.PostForm.Get(name)
	}
	request, _ := json.Marshal(fields)
	message := channeltest.Sent{To: fields["To"], Text: fields["Body"], Request: gjson.ParseBytes(request)}

	refusalCode := 0
	if s.hasOptedOut(message.To) {
		refusalCode = codeOptedOut
	}
	s.AnswerMessage(w, message, refusalCode)
}

func (s *Server) hasOptedOut(phone string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.optedOut[phone]
}

// applyKeyword changes a user's consent as Twilio does, before the gateway sees the message.
func (s *Server) applyKeyword(phone, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch strings.ToUpper(strings.TrimSpace(text)) {
	case "STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT":
		s.optedOut[phone] = true
	case "START", "UNSTOP", "YES":
		s.optedOut[phone] = false
	}
}
