package twilio

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/channel"
)

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func (a *adapter) checkSignature(r *http.Request, form url.Values) error {
	given := []byte(r.Header.Get("X-Twilio-Signature"))
	requested := a.requestedURL(r)

	// Twilio signs the URL either with its port or without it.
	for _, address := range []string{requested, togglePort(requested)} {
		if hmac.Equal(given, []byte(signature(a.config.AuthToken, address, form))) {
			return nil
		}
	}

	const advice = "check the channel's authToken, and that publicUrl is the address that Twilio was given"
	return &channel.WebhookError{
		Forbidden: true,
		Reason:    fmt.Sprintf("X-Twilio-Signature does not match %.200s; %s", requested, advice),
	}
}

// requestedURL returns the URL that Twilio asked for. Without a publicUrl, it relies on a proxy's headers.
func (a *adapter) requestedURL(r *http.Request) string {
	if a.publicURL != "" {
		return a.publicURL + r.RequestURI
	}
	scheme := cmp.Or(firstValue(r, "X-Forwarded-Proto"), "http")
	host := cmp.Or(firstValue(r, "X-Forwarded-Host"), r.Host)
	return scheme + "://" + host + r.RequestURI
}

func firstValue(r *http.Request, header string) string {
	first, _, _ := strings.Cut(r.Header.Get(header), ",")
	return first
}

// togglePort removes an address's port, or adds its scheme's port if it has none.
func togglePort(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	host := strings.TrimSuffix(parsed.Host, ":"+parsed.Port())
	if parsed.Port() == "" {
		host += defaultPorts[parsed.Scheme]
	}
	return strings.Replace(address, parsed.Host, host, 1)
}

func signature(authToken, address string, form url.Values) string {
	mac := hmac.New(sha1.New, []byte(authToken))
	mac.Write([]byte(address))
	for _, name := range slices.Sorted(maps.Keys(form)) {
		values := slices.Sorted(slices.Values(form[name]))
		for _, value := range slices.Compact(values) {
			mac.Write([]byte(name + value))
		}
	}
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
