package channeltest

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// What Twilio's Config holds.
const (
	AccountSID = "AC00000000000000000000000000000000"
	AuthToken  = "twilio-auth-token"
	Number     = "+15550100"
)

const twilioAccount = "/2010-04-01/Accounts/" + AccountSID

// Twilio mocks the Messaging API. It refuses to send to someone whose STOP it has delivered.
type Twilio struct {
	Mock
	stopped map[string]bool
}

// StartTwilio runs the mock until the test ends.
func StartTwilio(t testing.TB) *Twilio {
	m := &Twilio{stopped: map[string]bool{}}
	m.idPrefix, m.refuse = "SMout", func(w http.ResponseWriter, status, code int, message string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"code":%d,"message":%q,"status":%d}`, code, message, status)
	}
	m.start(t)
	for pattern, serve := range map[string]http.HandlerFunc{
		"POST " + twilioAccount + "/Messages.json":   m.serveMessage,
		"GET " + twilioAccount + "/Media/" + PhotoID: func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(Photo) },
	} {
		m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if user, password, _ := r.BasicAuth(); user != AccountSID || password != AuthToken {
				m.refuse(w, http.StatusUnauthorized, 20003, "Authenticate")
				return
			}
			serve(w, r)
		})
	}
	return m
}

// Config is an entry of the config's channels, with any further members.
func (m *Twilio) Config(id, agent string, more ...Object) Object {
	config := Object{"id": id, "type": "twilio", "agent": agent, "baseUrl": m.URL, "accountSid": AccountSID, "authToken": AuthToken, "from": Number}
	for _, members := range more {
		maps.Copy(config, members)
	}
	return config
}

// PhotoURL is the MediaUrl of Photo.
func (m *Twilio) PhotoURL() string { return m.URL + twilioAccount + "/Media/" + PhotoID }

// CheckTwilio returns why Twilio would refuse a request to Messages.json.
func CheckTwilio(form url.Values) error {
	var c checker
	c.require(e164.MatchString(form.Get("To")), "To is not a phone number")
	c.require(form.Has("From") || form.Has("MessagingServiceSid"), "From or MessagingServiceSid is required")
	c.require(strings.TrimSpace(form.Get("Body")) != "" || form.Has("MediaUrl"), "Body or MediaUrl is required")
	c.require(length(form.Get("Body")) <= 1600, "Body has %d characters", length(form.Get("Body")))
	c.require(len(form["MediaUrl"]) <= 10, "over 10 MediaUrls")
	for _, address := range slices.Concat(form["MediaUrl"], form["StatusCallback"]) {
		c.require(webURL.MatchString(address), "%q is not a web URL", address)
	}
	return errors.Join(c.faults...)
}

func (m *Twilio) serveMessage(w http.ResponseWriter, r *http.Request) {
	if r.ParseForm() != nil {
		return // the node has stopped
	}
	if err := CheckTwilio(r.PostForm); err != nil {
		m.reject(w, 21617, err)
		return
	}
	fields := map[string]string{}
	for name := range r.PostForm {
		fields[name] = r.PostForm.Get(name)
	}
	request, _ := json.Marshal(fields)
	refusal := 0
	m.locked(func() {
		if m.stopped[fields["To"]] {
			refusal = 21610
		}
	})
	m.accept(w, Sent{To: fields["To"], Text: fields["Body"], Request: gjson.ParseBytes(request)}, refusal, `{"sid":%q,"status":"queued"}`)
}

// SMS is an inbound message.
func SMS(id, from, text string) url.Values {
	return url.Values{"MessageSid": {id}, "AccountSid": {AccountSID}, "From": {from}, "To": {Number}, "Body": {text}, "SmsStatus": {"received"}}
}

// Deliver posts a signed webhook.
func (m *Twilio) Deliver(t testing.TB, webhook string, form url.Values) Response {
	t.Helper()
	m.locked(func() {
		switch strings.ToUpper(strings.TrimSpace(form.Get("Body"))) {
		case "STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT":
			m.stopped[form.Get("From")] = true
		case "START", "UNSTOP", "YES":
			m.stopped[form.Get("From")] = false
		}
	})
	return Post(t, webhook, TwilioSignature(webhook, form), form.Encode())
}

// TwilioSignature is the header that signs a form posted to an address.
func TwilioSignature(address string, form url.Values) http.Header {
	mac := hmac.New(sha1.New, []byte(AuthToken))
	fmt.Fprint(mac, address)
	for _, name := range slices.Sorted(maps.Keys(form)) {
		fmt.Fprint(mac, name+form.Get(name))
	}
	return http.Header{"X-Twilio-Signature": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}, "Content-Type": {"application/x-www-form-urlencoded"}}
}
