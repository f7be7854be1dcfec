package httpchat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/gateway/model"
)

const (
	maxErrorBody = 32 << 10
	// A secret shorter than minSecret is a placeholder, and may be part of ordinary words.
	minSecret = 4
)

// NewTransport speaks HTTP/1.1, whose bodies are read on the caller's goroutine. It
// asks for no compression, which would hold tokens back.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialDelayed,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 8192,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true,
	}
}

// A Route says where a provider's requests go.
type Route struct {
	// DefaultURL is used if the config has no baseUrl.
	DefaultURL string
	// Path turns the base URL's path, without a final slash, into the endpoint's.
	Path func(base string) string
	// Header holds the provider's own headers, such as its key.
	Header http.Header
}

// An Endpoint is one URL of a provider, with its credentials.
type Endpoint struct {
	URL *url.URL

	header    http.Header
	transport *http.Transport
	secrets   *strings.Replacer
}

// NewEndpoint takes a valid config.
func NewEndpoint(c *Config, transport *http.Transport, route Route) *Endpoint {
	u, _ := url.Parse(cmp.Or(strings.TrimSpace(c.BaseURL), route.DefaultURL))
	u.Path = route.Path(strings.TrimRight(u.Path, "/"))
	u.RawPath = ""

	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"turnway"}}
	password, _ := u.User.Password()
	if u.User != nil {
		(&http.Request{Header: header}).SetBasicAuth(u.User.Username(), password)
	}
	for name := range route.Header {
		header.Set(name, route.Header.Get(name))
	}

	secrets := []string{c.Key(), password, u.Query().Get("key")}
	for name, value := range c.Headers {
		header.Set(name, value)
		withoutScheme := value[strings.LastIndexByte(value, ' ')+1:] // such as Bearer
		secrets = append(secrets, withoutScheme)
	}
	return &Endpoint{URL: u, header: header, transport: transport, secrets: newRedactor(secrets)}
}

func newRedactor(secrets []string) *strings.Replacer {
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= minSecret {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// Post returns the body of a successful response. Its error is for Report. It follows
// no redirect, which would carry the key elsewhere.
func (e *Endpoint) Post(ctx context.Context, body []byte) (io.ReadCloser, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req := &http.Request{
		Method:        http.MethodPost,
		URL:           e.URL,
		Header:        e.header,
		ContentLength: int64(len(body)),
		GetBody:       open,
	}
	req.Body, _ = open()

	res, err := e.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, &failure{text: "cannot reach " + e.URL.Host + ": " + err.Error(), temporary: true}
	}
	if res.StatusCode == http.StatusOK {
		return res.Body, nil
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status alone will do
	return nil, httpFailure(res, text)
}

// Report turns an error of this package into one for the gateway. It removes secrets,
// and marks an error that may pass as a *model.Outage.
func (e *Endpoint) Report(err error) error {
	redacted := errors.New(e.secrets.Replace(err.Error()))
	if f, ok := errors.AsType[*failure](err); ok && f.temporary {
		return &model.Outage{Err: redacted, RetryAfter: f.retryAfter}
	}
	return redacted
}
