// Package channeltest has what the tests of all channels share: the base of each
// service's mock, and the contract suite that every service must pass.
//
// A mock listens on loopback and refuses what the real service is documented to
// refuse. A request that is malformed or over a limit fails the test.
package channeltest

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/internal/test/testenv"
)

// PhotoID names the only media that the mocks have.
const PhotoID = "photo1"

// Photo is the content of the media named PhotoID.
var Photo = func() []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2)))
	return file.Bytes()
}()

// ServePhoto answers with Photo.
func ServePhoto(w http.ResponseWriter, _ *http.Request) {
	_, _ = w.Write(Photo)
}

// An Object is a JSON object that a test writes.
type Object = map[string]any

// Merge adds the members of each of more to base, and returns base.
func Merge(base Object, more ...Object) Object {
	for _, members := range more {
		maps.Copy(base, members)
	}
	return base
}

// A Sent is a message that a mock has accepted.
type Sent struct {
	ID string
	To string
	// Text is its body or caption.
	Text string
	// Request is the request's JSON, or its form as a JSON object.
	Request gjson.Result
}

// An Answer replaces the usual answer to a well-formed message.
type Answer struct {
	// Status, if set, refuses the message with this HTTP status.
	Status int
	// Code is the service's own code for the refusal.
	Code int
	// Drop accepts the message, and cuts the connection without an answer.
	Drop bool
	// Before runs between accepting the message and answering.
	Before func(Sent)
}

// A Format says how a service writes its answers.
type Format struct {
	// IDPrefix starts the id of each accepted message.
	IDPrefix string
	// Accepted is the body that accepts a message.
	Accepted func(messageID string) string
	// Refused is the body that refuses a request.
	Refused func(status, code int, reason string) string
}

// A Mock is the part that all services' mocks have in common. It is safe for concurrent use.
type Mock struct {
	// URL is the channel's baseUrl.
	URL string

	t      testing.TB
	format Format
	mux    *http.ServeMux
	server *httptest.Server

	mu       sync.Mutex
	script   []Answer
	sent     []Sent
	attempts int
	requests int
}

// Listen serves the mock until the test ends.
func (m *Mock) Listen(t testing.TB, format Format) {
	m.t = t
	m.format = format
	m.mux = http.NewServeMux()
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	m.URL = m.server.URL
	t.Cleanup(m.server.Close)
}

func (m *Mock) serve(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	m.requests++
	m.mu.Unlock()

	m.mux.ServeHTTP(w, r)
}

// Handle adds a route of the service's API.
func (m *Mock) Handle(pattern string, serve http.HandlerFunc) {
	m.mux.HandleFunc(pattern, serve)
}

// Script queues answers, one for each well-formed message.
func (m *Mock) Script(answers ...Answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, answers...)
}

// Sent lists the messages accepted so far.
func (m *Mock) Sent() []Sent {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.sent)
}

// Attempts counts the well-formed messages, accepted or not.
func (m *Mock) Attempts() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.attempts
}

// Requests counts every request of any kind.
func (m *Mock) Requests() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

// Await returns the nth accepted message, counting from 1, once there is one.
func (m *Mock) Await(t testing.TB, n int) Sent {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("message %d to be sent", n), func() bool { return len(m.Sent()) >= n })
	return m.Sent()[n-1]
}

// Refuse answers a request with an error in the service's format.
func (m *Mock) Refuse(w http.ResponseWriter, status, code int, reason string) {
	w.WriteHeader(status)
	fmt.Fprint(w, m.format.Refused(status, code, reason))
}

// RefuseMalformed refuses a request that breaks the service's rules, and fails the test.
func (m *Mock) RefuseMalformed(w http.ResponseWriter, code int, err error) {
	m.t.Errorf("the service refused a request: %v", err)
	m.Refuse(w, http.StatusBadRequest, code, err.Error())
}

// AnswerMessage answers a well-formed message. Unless refusalCode is 0, the
// recipient's state forbids the message, and it is refused whatever the script says.
func (m *Mock) AnswerMessage(w http.ResponseWriter, message Sent, refusalCode int) {
	answer := m.recordAttempt(&message, refusalCode)
	if answer.Before != nil {
		answer.Before(message)
	}

	switch {
	case answer.Drop:
		panic(http.ErrAbortHandler)
	case answer.Status != 0:
		m.Refuse(w, answer.Status, answer.Code, "refused by the mock")
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, m.format.Accepted(message.ID))
	}
}

// recordAttempt gives the message its id, and chooses the answer.
func (m *Mock) recordAttempt(message *Sent, refusalCode int) Answer {
	m.mu.Lock()
	defer m.mu.Unlock()

	var answer Answer
	if refusalCode != 0 {
		answer = Answer{Status: http.StatusBadRequest, Code: refusalCode}
	} else if len(m.script) > 0 {
		answer = m.script[0]
		m.script = m.script[1:]
	}

	m.attempts++
	message.ID = fmt.Sprintf("%s%d", m.format.IDPrefix, m.attempts)
	if answer.Status == 0 {
		m.sent = append(m.sent, *message)
	}
	return answer
}
