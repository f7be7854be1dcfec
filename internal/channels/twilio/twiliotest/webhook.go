package twiliotest

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/turnway/turnway/internal/channels/channeltest"
)

// SMS is an inbound message.
func SMS(id, from, text string) url.Values {
	return url.Values{
		"MessageSid": {id},
		"AccountSid": {AccountSID},
		"From":       {from},
		"To":         {Number},
		"Body":       {text},
		"SmsStatus":  {"received"},
	}
}

// Deliver posts a signed webhook.
func (s *Server) Deliver(t testing.TB, webhookURL string, form url.Values) channeltest.Response {
	t.Helper()
	s.applyKeyword(form.Get("From"), form.Get("Body"))
	return channeltest.Post(t, webhookURL, Signature(webhookURL, form), form.Encode())
}

// Signature is the header that signs a form which is posted to webhookURL.
func Signature(webhookURL string, form url.Values) http.Header {
	mac := hmac.New(sha1.New, []byte(AuthToken))
	fmt.Fprint(mac, webhookURL)
	for _, name := range slices.Sorted(maps.Keys(form)) {
		fmt.Fprint(mac, name+form.Get(name))
	}
	return http.Header{
		"X-Twilio-Signature": {base64.StdEncoding.EncodeToString(mac.Sum(nil))},
		"Content-Type":       {"application/x-www-form-urlencoded"},
	}
}
