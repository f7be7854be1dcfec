package httpchat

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
// Endpoint.Report has seen it.
type failure struct {
	text   string
	status int
	// code holds the error's code and the parameter that it names, if any.
	code string
	// inStream marks an error that the provider reported inside a 200 response.
	inStream bool
	// temporary means that the same request may well work a moment later.
	temporary bool
	// retryAfter is 0 unless the provider asked for a wait.
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.text }

var (
	// ErrCutOff is the error of a response that stops short.
	ErrCutOff error = &failure{text: "the connection ended before the reply did", temporary: true}
	// ErrNotUnderstood is the error of a response in some other API's format.
	ErrNotUnderstood error = &failure{text: "the response holds no reply in this API's format; check provider, api and baseUrl"}

	errFiltered       = &failure{text: "the provider's content filter stopped the reply", inStream: true}
	errNoRoomToAnswer = &failure{text: "it reached its length limit before it answered; raise maxTokens, or lower reasoningEffort"}
)

var anyURL = regexp.MustCompile(`(https?://|data:image/)\S+`)

// words is what the provider said, in lower case. It lacks URLs, which a user may have chosen.
func (f *failure) words() string {
	return anyURL.ReplaceAllString(strings.ToLower(f.text+" "+f.code), "")
}

// Malformed reports data that a JSON decoder refused with err.
func Malformed(err error) error {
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

func isTemporaryStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError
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
	quotaSpent := bytes.Contains(body, []byte("insufficient_quota"))
	f.temporary = isTemporaryStatus(status) && !quotaSpent && !f.blamesMessages()
	if wait, ok := retryAfter(res.Header); ok {
		f.retryAfter = max(wait, time.Nanosecond) // 0 would mean that none was given
	}
	return f
}

func retryAfter(h http.Header) (time.Duration, bool) {
	const longest = 1e6 // keeps the conversion in range
	milliseconds, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64)
	if err == nil && milliseconds >= 0 {
		return time.Duration(min(milliseconds, longest) * float64(time.Millisecond)), true
	}
	seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64)
	if err == nil && seconds >= 0 {
		return time.Duration(min(seconds, longest) * float64(time.Second)), true
	}
	date, err := http.ParseTime(h.Get("Retry-After"))
	return time.Until(date), err == nil
}

// An errorObject holds what providers say of an error beside its message.
type errorObject struct {
	Type  string
	Param string
	Code  json.RawMessage
	Error *errorObject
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

// temporaryErrors are the types and codes of errors that are worth a retry.
var temporaryErrors = []string{"overloaded_error", "rate_limit_error", "rate_limit_exceeded", "api_error", "server_error"}

// StreamFailure reads the error object of an event in a 200 response.
func StreamFailure(raw []byte) error {
	e := readErrorObject(raw)
	status, _ := strconv.Atoi(e.code())
	f := &failure{
		text:     cmp.Or(errorText(raw, 0), "the provider reported an error"),
		code:     e.codeAndParam(),
		inStream: true,
	}
	outage := isTemporaryStatus(status) || slices.Contains(temporaryErrors, e.Type) || slices.Contains(temporaryErrors, e.code())
	f.temporary = outage && !f.blamesMessages()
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
			if Present(inner) {
				return errorText(inner, depth+1)
			}
		}
	}
	return string(bytes.TrimSpace(raw))
}

// Present reports whether a JSON member was given and is not null.
func Present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }
