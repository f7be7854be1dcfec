// Package transport makes HTTP requests to messaging services, in a way that never
// sends a message twice.
package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"github.com/turnway/turnway/gateway/channel"
)

// MaxAnswerBytes bounds what is read of an answer that is not media.
const MaxAnswerBytes = 64 << 10

// noResend gives each request a connection of its own, over HTTP/1.1, because
// net/http resends by itself on a reused connection or a refused HTTP/2 stream.
var noResend = func() *http.Transport {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	return &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, Protocols: protocols}
}()

// An Answer is a service's response to a POST.
type Answer struct {
	Status int
	Body   []byte
}

// Post makes one request. If no answer comes, failure says what became of the message.
func Post(ctx context.Context, target string, header http.Header, body io.Reader) (answer Answer, failure *channel.Delivery) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), http.MethodPost, target, body)
	if err != nil {
		return Answer{}, &channel.Delivery{Status: channel.Failed, Reason: err.Error(), Alert: true}
	}
	request.Header = header

	response, err := noResend.RoundTrip(request)
	switch {
	case err != nil && connected.Load():
		return Answer{}, &channel.Delivery{Status: channel.Unknown, Reason: "the service did not answer: " + err.Error()}
	case err != nil:
		return Answer{}, &channel.Delivery{Status: channel.Retrying, Reason: "the service cannot be reached: " + err.Error()}
	}
	defer response.Body.Close()

	// An answer that is cut short is classified by its status.
	content, _ := io.ReadAll(io.LimitReader(response.Body, MaxAnswerBytes))
	return Answer{Status: response.StatusCode, Body: content}, nil
}

// Classify tells by its HTTP status what an answer without a message id means.
// code and reason are the service's own, if it gave any.
func (a Answer) Classify(code int, reason string) channel.Delivery {
	delivery := channel.Delivery{
		Status: channel.Unknown,
		Code:   code,
		Reason: cmp.Or(reason, fmt.Sprintf("the service answered %d", a.Status)),
	}
	switch {
	case a.Status == http.StatusTooManyRequests:
		delivery.Status = channel.Retrying
	case a.Status == http.StatusUnauthorized, a.Status == http.StatusForbidden, a.Status == http.StatusNotFound:
		delivery.Status = channel.Failed
		delivery.Alert = true
	case a.Status >= 400 && a.Status < 500:
		delivery.Status = channel.Failed
	}
	return delivery
}

// Get opens a file. The credentials in header do not follow a redirect to another domain.
func Get(ctx context.Context, target string, header http.Header) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header

	client := &http.Client{Transport: noResend}
	response, err := client.Do(request)
	if err != nil {
		return nil, WithoutURL(err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the service answered %d", response.StatusCode)
	}
	return response.Body, nil
}

// WithoutURL returns the cause of an HTTP client's error, and any other error as it is.
// The client's own text has the URL, which may hold a token or give access to a file.
func WithoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Err != nil {
		return failure.Err
	}
	return err
}
