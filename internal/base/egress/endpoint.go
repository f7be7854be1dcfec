package egress

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// MaxValueBytes bounds a URL, a header's value and a token.
	MaxValueBytes = 8 << 10
	maxHeaders    = 32
)

var reservedHeaders = []string{"Connection", "Content-Length", "Host", "Idempotency-Key", "Transfer-Encoding", "Upgrade"}

// CheckEndpoint checks the `url` and `headers` of a definition. An error's path is relative to that.
func CheckEndpoint(rawURL string, headers map[string]string) error {
	switch {
	case rawURL == "":
		return fault.At("url", "is required")
	case len(rawURL) > MaxValueBytes:
		return fault.At("url", "is longer than %d bytes", MaxValueBytes)
	case len(headers) > maxHeaders:
		return fault.At("headers", "there are %d, and the limit is %d", len(headers), maxHeaders)
	}
	if _, err := Origin(rawURL); err != nil {
		return fault.At("url", "%v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if err := checkHeader(name, headers[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fault.At("headers",
			"a name holds a space, a colon or another character that HTTP forbids; write each as Name: value")
	case slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)):
		return fault.At("headers."+name, "is set by the server")
	case len(value) > MaxValueBytes:
		return fault.At("headers."+name, "is longer than %d bytes", MaxValueBytes)
	case !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)):
		return fault.At("headers."+name, "holds a line break or a control character")
	}
	return nil
}

// Origin returns the scheme, host and port to which a definition's secrets are bound.
func Origin(rawURL string) (string, error) {
	u, err := url.Parse(rawURL)
	isHTTP := err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || strings.ContainsAny(rawURL, " #") {
		return "", errors.New("give an http:// or https:// URL with no spaces or #, and no {name} in its host")
	}
	return OriginOf(u), nil
}

// OriginOf is Origin for a URL that has been parsed.
func OriginOf(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
