package models

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A failure is one attempt's error. Its text may hold secrets until
// endpoint.explain has seen it.
type failure struct {
	text   string
	status int
	// code holds the error's code and the parameter that it names, if any.
	code string
	// inStream marks an error that the provider reported inside a 200 response.
	inStream bool
	// passing means that the same request may well work a moment later.
	passing       bool
	retryAfter    time.Duration
	hasRetryAfter bool
}

func (f *failure) Error() string { return f.text }

var (
	errCutOff         = &failure{text: "the connection ended before the reply did", passing: true}
	errFiltered       = &failure{text: "the provider's content filter stopped the reply", inStream: true}
	errNotUnderstood  = &failure{text: "the response holds no reply in this API's format; check provider, api and baseUrl"}
	errNoRoomToAnswer = &failure{text: "it reached its length limit before it answered; raise maxTokens, or lower reasoningEffort"}
)

var anyURL = regexp.MustCompile(`(https?://|data:image/)\S+`)

// words is what the provider said, in lower case. It lacks URLs, which a user may have chosen.
func (f *failure) words() string {
	return anyURL.ReplaceAllString(strings.ToLower(f.text+" "+f.code), "")
}

func malformed(err error) *failure {
	// A decoder's message may quote a part of a secret, which redaction would miss.
	reason, _, _ := strings.Cut(err.Error(), `"`)
	return &failure{text: "the provider sent malformed data: " + reason}
}

func oversized(what string, limit int) *failure {
	return &failure{text: fmt.Sprintf("the provider sent %s of more than %d KiB", what, limit>>10)}
}

var statusHints = map[int]string{
	http.StatusUnauthorized: " (check apiKey)",
	http.StatusNotFound:     " (check baseUrl, which often ends in /v1, and model)",
}

func passingStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500
}

func httpFailure(res *http.Response, body []byte) *failure {
	status := res.StatusCode
	hint := statusHints[res.StatusCode]
	if status/100 == 3 {
		hint = " (a redirect; set baseUrl to the final address)"
	}
	f := &failure{
		text:   fmt.Sprintf("HTTP %d%s: %s", status, hint, cmp.Or(errorText(body, 0), http.StatusText(status))),
		status: status,
		code:   readErrorObject(body).codeAndParam(),
	}
	f.passing = passingStatus(status) && !bytes.Contains(body, []byte("insufficient_quota")) && !f.blamesMessages()
	f.retryAfter, f.hasRetryAfter = retryAfter(res.Header)
	return f
}

func retryAfter(h http.Header) (time.Duration, bool) {
	const longest = 1e6 // keeps the conversion in range
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return time.Duration(min(ms, longest) * float64(time.Millisecond)), true
	}
	if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && s >= 0 {
		return time.Duration(min(s, longest) * float64(time.Second)), true
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return time.Until(at), true
	}
	return 0, false
}

// An errorObject holds what providers say of an error beside its message.
type errorObject struct {
	Type, Param string
	Code        json.RawMessage
	Error       *errorObject
}

func readErrorObject(raw []byte) errorObject {
	var e errorObject
	_ = json.Unmarshal(raw, &e) // it may be a bare string
	if e.Error != nil {
		return *e.Error
	}
	return e
}

func (e errorObject) code() string { return strings.Trim(string(e.Code), `"`) }

func (e errorObject) codeAndParam() string { return e.code() + " " + e.Param }

// passingErrors are the types and codes of errors that are worth a retry.
var passingErrors = []string{"overloaded_error", "rate_limit_error", "rate_limit_exceeded", "api_error", "server_error"}

// streamFailure reads the error object of an event in a 200 response.
func streamFailure(raw []byte) *failure {
	e := readErrorObject(raw)
	status, _ := strconv.Atoi(e.code())
	f := &failure{text: cmp.Or(errorText(raw, 0), "the provider reported an error"), code: e.codeAndParam()}
	outage := passingStatus(status) || slices.Contains(passingErrors, e.Type) || slices.Contains(passingErrors, e.code())
	f.passing = outage && !f.blamesMessages()
	f.inStream = true
	return f
}

// errorText finds the message in any of the error shapes that servers use.
func errorText(raw []byte, depth int) string {
	var (
		text   string
		list   []json.RawMessage
		object struct{ Error, Message, Detail json.RawMessage }
	)
	switch {
	case depth > 4:
	case json.Unmarshal(raw, &text) == nil:
		return text
	case json.Unmarshal(raw, &list) == nil && len(list) > 0:
		return errorText(list[0], depth+1)
	case json.Unmarshal(raw, &object) == nil:
		for _, inner := range []json.RawMessage{object.Message, object.Error, object.Detail} {
			if present(inner) {
				return errorText(inner, depth+1)
			}
		}
	}
	return string(bytes.TrimSpace(raw))
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
