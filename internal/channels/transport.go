package channels

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/session"
)

const (
	// sendTimeout bounds all that is done under one claim of the outbox.
	sendTimeout    = 15 * time.Second
	maxAnswerBytes = 64 << 10
)

// once gives each request a connection of its own, over HTTP/1.1, because
// net/http resends by itself on a reused connection or a refused HTTP/2 stream.
var once = func() *http.Transport {
	t := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, Protocols: new(http.Protocols)}
	t.Protocols.SetHTTP1(true)
	return t
}()

// An outcome is what came of one request to send.
type outcome struct {
	status, messageID, reason string
	code                      int
	// alert marks a failure that the operator must mend.
	alert bool
}

// post makes one request. If no answer came, it returns the outcome instead.
func post(ctx context.Context, target string, header http.Header, body io.Reader) (status int, answer []byte, lost *outcome) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, body)
	if err != nil {
		return 0, nil, &outcome{status: session.DeliveryFailed, reason: err.Error(), alert: true}
	}
	request.Header = header
	response, err := once.RoundTrip(request)
	switch {
	case err != nil && connected.Load():
		return 0, nil, &outcome{status: session.DeliveryUnknown, reason: "the service did not answer: " + err.Error()}
	case err != nil:
		return 0, nil, &outcome{status: session.DeliveryRetrying, reason: "the service cannot be reached: " + err.Error()}
	}
	defer response.Body.Close()
	answer, _ = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // a cut answer is judged by its status
	return response.StatusCode, answer, nil
}

// judged is the outcome of an answer that has no message id and no code of known meaning.
func judged(status, code int, reason string) outcome {
	o := outcome{status: session.DeliveryUnknown, code: code, reason: reason}
	if reason == "" {
		o.reason = fmt.Sprintf("the service answered %d", status)
	}
	switch {
	case status == http.StatusTooManyRequests:
		o.status = session.DeliveryRetrying
	case status >= 400 && status < 500:
		o.status = session.DeliveryFailed
		o.alert = status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound
	}
	return o
}

// fetch reads media. The credentials do not follow a redirect to another domain.
func fetch(ctx context.Context, target string, header http.Header) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := (&http.Client{Transport: once}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which opens the file
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the service answered %d", response.StatusCode)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, upload.MaxFileBytes+1))
	if len(content) > upload.MaxFileBytes {
		return nil, fmt.Errorf("the file is over %d MB", upload.MaxFileBytes>>20)
	}
	return content, err
}
