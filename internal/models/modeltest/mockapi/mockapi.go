// Package mockapi is what the mock of one provider's API is written against. Each provider
// keeps its mock beside it, and package modeltest serves them all from one script.
package mockapi

import (
	"encoding/json"
	"io"
	"net/http"
)

// ModelName is the model that the mocks answer as. Any is accepted.
const ModelName = "mock-model"

// The values of Request.API.
const (
	APIChat      = "chat"
	APIResponses = "responses"
	APIAnthropic = "anthropic"
)

// An Object is a JSON object.
type Object = map[string]any

// A Format is one API's side of one request.
type Format interface {
	// Parse fills req from its Body and Header, and refuses what the real API refuses.
	Parse(req *Request) error

	Begin(*Response)
	Text(r *Response, token string)
	// Think calls wait while its reasoning is open.
	Think(r *Response, text string, wait func())
	Call(r *Response, id, name string, arguments []string)
	KeepAlive(*Response)
	End(*Response)
}

// A StatusError is a refusal with another status than 400.
type StatusError struct {
	Status int
	Err    error
}

func (e StatusError) Error() string { return e.Err.Error() }

// A Response is the event stream that answers a Request. Its fields say how it must end.
type Response struct {
	Writer  http.ResponseWriter
	Request Request

	// Reason, if set, is the finish reason.
	Reason    string
	Truncated bool
	// Calls counts the calls so far.
	Calls int

	InputTokens  int
	OutputTokens int
	CachedTokens int
}

// Write sends text as it is.
func (r *Response) Write(text string) {
	_, _ = io.WriteString(r.Writer, text) // the client may have left
	r.Writer.(http.Flusher).Flush()
}

// Event sends one event. Its name may be empty.
func (r *Response) Event(name string, data Object) {
	if name != "" {
		name = "event: " + name + "\n"
	}
	encoded, _ := json.Marshal(data) // strings and numbers
	r.Write(name + "data: " + string(encoded) + "\n\n")
}
