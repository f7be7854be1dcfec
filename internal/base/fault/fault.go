// Package fault is the one error type that reaches clients, with its HTTP
// status and WebSocket close code.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A Code names a kind of failure on the wire.
type Code string

// The codes of sockets and REST routes. MCP tools add their own.
const (
	InvalidRequest Code = "INVALID_REQUEST"
	Unauthorized   Code = "UNAUTHORIZED"
	Forbidden      Code = "FORBIDDEN"
	NotFound       Code = "NOT_FOUND"
	Conflict       Code = "CONFLICT"
	WrongRegion    Code = "WRONG_REGION"
	TooLarge       Code = "TOO_LARGE"
	ModelError     Code = "MODEL_ERROR"
	Timeout        Code = "TIMEOUT"
	Internal       Code = "INTERNAL"
	Restarting     Code = "RESTARTING"
	Busy           Code = "BUSY"
	RateLimited    Code = "RATE_LIMITED"
	Unavailable    Code = "UNAVAILABLE"
)

var outcomes = map[Code]struct{ status, close int }{
	InvalidRequest: {http.StatusBadRequest, 1008},
	Unauthorized:   {http.StatusUnauthorized, 1008},
	Forbidden:      {http.StatusForbidden, 1008},
	NotFound:       {http.StatusNotFound, 1008},
	Conflict:       {http.StatusConflict, 1008},
	WrongRegion:    {http.StatusMisdirectedRequest, 1008},
	TooLarge:       {http.StatusRequestEntityTooLarge, 1009},
	ModelError:     {http.StatusBadGateway, 1011},
	Timeout:        {http.StatusGatewayTimeout, 1011},
	Internal:       {http.StatusInternalServerError, 1011},
	Restarting:     {http.StatusServiceUnavailable, 1012},
	Busy:           {http.StatusConflict, 1013},
	RateLimited:    {http.StatusTooManyRequests, 1013},
	Unavailable:    {http.StatusServiceUnavailable, 1013},
}

// HTTPStatus is the status of a REST reply that fails with c.
func (c Code) HTTPStatus() int {
	if o, ok := outcomes[c]; ok {
		return o.status
	}
	return http.StatusBadRequest
}

// CloseCode is the status of a socket that fails with c.
func (c Code) CloseCode() int {
	if o, ok := outcomes[c]; ok {
		return o.close
	}
	return 1008
}

// The details of a refusal by a limit.
const (
	DetailLimit      = "limit" // its setting, such as limits.sockets
	DetailRetryAfter = "retryAfterSeconds"
)

// An Error is safe to show to the caller. Its message names the cause and,
// where there is one, the fix.
type Error struct {
	Code    Code           `json:"code"`
	Message string         `json:"message"`
	Details map[string]any `json:"details,omitempty"`

	cause error
}

// New returns an Error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At returns an INVALID_REQUEST whose message and details give the path of the
// faulty value, such as "tools[1].url".
func At(path, format string, args ...any) *Error {
	return New(InvalidRequest, "%s: %s", path, fmt.Sprintf(format, args...)).With("path", path)
}

// With adds a detail and returns e.
func (e *Error) With(key string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[key] = value
	return e
}

// Because records a cause for the server's log, never for the caller.
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

// HTTPStatus is its code's, but for BUSY: a full server is not in conflict.
func (e *Error) HTTPStatus() int {
	if e.Code == Busy && e.Details[DetailLimit] != nil {
		return http.StatusServiceUnavailable
	}
	return e.Code.HTTPStatus()
}

// SetHeaders gives the headers of an HTTP reply that fails with e.
func (e *Error) SetHeaders(set func(name, value string)) {
	set("Content-Type", "application/json")
	set("X-Content-Type-Options", "nosniff")
	set("Cache-Control", "no-store")
	if e.Code == Unauthorized {
		set("WWW-Authenticate", "Bearer")
	}
	if seconds, ok := e.Details[DetailRetryAfter].(int); ok {
		set("Retry-After", strconv.Itoa(seconds))
	}
}

// Body is the JSON of an HTTP reply, or an MCP result, that fails with e.
func (e *Error) Body() []byte { return jsonx.Must(map[string]*Error{"error": e}) }

// Write answers an HTTP request with e.
func (e *Error) Write(w http.ResponseWriter) {
	e.SetHeaders(w.Header().Set)
	w.WriteHeader(e.HTTPStatus())
	_, _ = w.Write(e.Body()) // a client that has left needs no answer
}

func (e *Error) Error() string {
	if e.cause != nil {
		return e.Message + " (" + e.cause.Error() + ")"
	}
	return e.Message
}

func (e *Error) Unwrap() error { return e.cause }

// From returns the Error in err's chain, or an INTERNAL one that hides err.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return New(Internal, "the server failed; its log has the cause").Because(err)
}

// LimitOf returns the setting of the limit that err is a refusal by, or "".
func LimitOf(err error) (setting string) {
	if e, ok := errors.AsType[*Error](err); ok {
		setting, _ = e.Details[DetailLimit].(string)
	}
	return setting
}

// Is reports whether err is an Error with this code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
