package remote

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

const (
	// MaxValueBytes bounds a URL, a header's value and a token.
	MaxValueBytes = 8 << 10
	maxHeaders    = 32
)

// Placeholder matches {name} in a URL.
var Placeholder = regexp.MustCompile(`\{([^{}/]*)\}`)

var reservedHeaders = []string{"Connection", "Content-Length", "Host", "Idempotency-Key", "Transfer-Encoding", "Upgrade"}

// Validate checks a definition's URL and headers. An error's path is relative to the definition.
func Validate(def tools.Definition) error {
	switch {
	case def.URL == "":
		return fault.At("url", "is required")
	case len(def.URL) > MaxValueBytes:
		return fault.At("url", "is longer than %d bytes", MaxValueBytes)
	case len(def.Headers) > maxHeaders:
		return fault.At("headers", "there are %d; a tool takes at most %d", len(def.Headers), maxHeaders)
	}
	if _, err := Origin(def.URL); err != nil {
		return fault.At("url", "%v", err)
	}

	declared := tools.DeclaredProperties(def.Parameters)
	for _, match := range Placeholder.FindAllStringSubmatch(def.URL, -1) {
		if !slices.Contains(declared, match[1]) {
			return fault.At("url", "%s is not one of the properties in parameters", match[0])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(def.Headers)) {
		if err := checkHeader(name, def.Headers[name]); err != nil {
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

// Origin returns the scheme, host and port to which a tool's secrets are bound.
func Origin(rawURL string) (string, error) {
	u, err := url.Parse(rawURL)
	isHTTP := err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || strings.ContainsAny(rawURL, " #") {
		return "", errors.New("give an http:// or https:// URL with no spaces or #, and {name} only in its path or query")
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
