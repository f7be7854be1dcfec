package twilio

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/turnway/turnway/gateway/channel"

	"github.com/twilio/twilio-go/client"

	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
)

func receive(publicURL string, r *http.Request, form url.Values) error {
	a := &adapter{config: Config{AuthToken: twiliotest.AuthToken}, publicURL: publicURL}
	_, err := a.Receive(r.Context(), channel.Webhook{Request: r, Body: []byte(form.Encode())})
	return err
}

func TestSignaturesAgreeWithTwiliosLibrary(t *testing.T) {
	validator := client.NewRequestValidator(twiliotest.AuthToken)
	verdicts := map[bool]int{}
	bases := []string{
		"https://chat.example.com",
		"https://chat.example.com:443",
		"https://chat.example.com:8443",
		"http://chat.example.com",
		"https://chat.example.com/bot",
	}
	for _, text := range []string{"hi", "", " a+b=c&d %20 ", "Привет 📦\r\n"} {
		form := twiliotest.SMS("SM1", "+15550101", text)
		form.Set("lower", "sorts last")
		fields := map[string]string{}
		for name := range form {
			fields[name] = form.Get(name)
		}
		for _, path := range []string{"/channels/sms", "/channels/sms?b=x%20y&a=%2f"} {
			for _, signedAt := range bases {
				for _, publicURL := range bases {
					r := httptest.NewRequest(http.MethodPost, path, nil)
					r.Header = twiliotest.Signature(signedAt+path, form)
					err := receive(publicURL, r, form)
					want := validator.Validate(publicURL+path, fields, r.Header.Get("X-Twilio-Signature"))
					verdicts[want]++
					if (err == nil) != want {
						t.Errorf("%q signed at %s, publicUrl %s: %v, but the library says %v", text, signedAt+path, publicURL, err, want)
					}
				}
			}
		}
	}
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("verdicts: %v", verdicts)
	}
}

func TestWithoutPublicURLAProxysHeadersGiveTheAddress(t *testing.T) {
	form := url.Values{"MessageSid": {"SM1"}, "From": {"+15550101"}}
	r := httptest.NewRequest(http.MethodPost, "/channels/sms", nil)
	r.Header = twiliotest.Signature("https://chat.example.com/channels/sms", form)
	r.Header.Set("X-Forwarded-Proto", "https")
	r.Header.Set("X-Forwarded-Host", "chat.example.com, inner.example")
	if err := receive("", r, form); err != nil {
		t.Error(err)
	}
}
