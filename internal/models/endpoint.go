package models

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	defaultIdleTimeout = 60 * time.Second
	maxRetries         = 2
	firstBackoff       = 250 * time.Millisecond
	// maxRetryAfter is the longest pause worth keeping a user waiting for.
	maxRetryAfter = 20 * time.Second
	maxErrorBody  = 32 << 10
	maxErrorText  = 600
)

// newTransport speaks HTTP/1.1, whose bodies are read on the caller's
// goroutine, and asks for no compression, which would hold tokens back.
func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialResting,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 8192,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true,
	}
}

// An endpoint is one URL of a provider, with its credentials.
type endpoint struct {
	config    Config
	url       *url.URL
	header    http.Header
	transport *http.Transport
	idle      time.Duration
	secrets   *strings.Replacer
}

// newEndpoint takes a valid config. locate turns the base URL's path into the
// endpoint's, and authorize adds the provider's own headers.
func newEndpoint(c Config, transport *http.Transport, defaultURL string, locate func(path string) string, authorize func(h http.Header, key string)) *endpoint {
	u, _ := url.Parse(cmp.Or(strings.TrimSpace(c.BaseURL), defaultURL))
	u.Path = locate(strings.TrimRight(u.Path, "/"))
	u.RawPath = ""
	key := strings.TrimSpace(c.APIKey)
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"turnway"}}
	password, _ := u.User.Password()
	if u.User != nil {
		(&http.Request{Header: header}).SetBasicAuth(u.User.Username(), password)
	}
	authorize(header, key)

	secrets := []string{key, password, u.Query().Get("key")}
	for name, value := range c.Headers {
		header.Set(name, value)
		secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:]) // less a scheme such as Bearer
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= 4 { // anything shorter is a placeholder, and part of ordinary words
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return &endpoint{c, u, header, transport, c.IdleTimeout.Or(defaultIdleTimeout), strings.NewReplacer(pairs...)}
}

// Name is the model's id.
func (e *endpoint) Name() string { return e.config.Model }

// post returns the body of a successful response, or a *failure. It follows no
// redirect, which would carry the key elsewhere.
func (e *endpoint) post(ctx context.Context, body []byte) (io.ReadCloser, error) {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	req := &http.Request{Method: http.MethodPost, URL: e.url, Header: e.header, ContentLength: int64(len(body)), GetBody: open}
	req.Body, _ = open()
	res, err := e.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, &failure{text: "cannot reach " + e.url.Host + ": " + err.Error(), passing: true}
	}
	if res.StatusCode == http.StatusOK {
		return res.Body, nil
	}
	defer res.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status alone will do
	return nil, httpFailure(res, text)
}

// pause waits before retry number tries+1, and reports whether to make it.
func pause(ctx context.Context, err error, tries int) bool {
	f, ok := errors.AsType[*failure](err)
	if !ok || !f.passing || tries >= maxRetries || f.retryAfter > maxRetryAfter {
		return false
	}
	wait := f.retryAfter
	if !f.hasRetryAfter {
		wait = firstBackoff<<tries - rand.N(firstBackoff/4)
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// explain turns the last attempt's error into the one that callers get.
func (e *endpoint) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Is(err, errIdle) {
		return fault.New(fault.Timeout, "model %s sent no output for %s; raise its idleTimeout if it is just slow", e.Name(), e.idle)
	}
	text := strings.Join(strings.Fields(e.secrets.Replace(err.Error())), " ")
	if len(text) > maxErrorText {
		text = text[:maxErrorText] + "…"
	}
	return fault.New(fault.ModelError, "model %s: %s", e.Name(), strings.ToValidUTF8(text, ""))
}
