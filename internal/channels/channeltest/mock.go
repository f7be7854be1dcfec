// Package channeltest mocks Meta's Cloud API and Twilio's Messaging API on
// loopback. They refuse what the real services are documented to refuse, and a
// test fails when it ends if a request was malformed or over a limit.
package channeltest

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/internal/test/testenv"
)

// An Object is a JSON object that a test writes.
type Object = map[string]any

// A Sent is a message that a mock has accepted.
type Sent struct {
	ID, To string
	// Text is its body or caption.
	Text string
	// Request is Meta's JSON, or Twilio's form as a JSON object.
	Request gjson.Result
}

// An Answer replaces the usual one to a well-formed message.
type Answer struct {
	// Status and Code, if set, refuse the message.
	Status, Code int
	// Drop accepts it, and cuts the connection without an answer.
	Drop bool
	// Before runs between accepting it and answering.
	Before func(Sent)
}

// A Mock is what both services have in common. It is safe for concurrent use.
type Mock struct {
	// URL is the channel's baseUrl.
	URL string

	t        testing.TB
	mux      *http.ServeMux
	refuse   func(w http.ResponseWriter, status, code int, message string)
	idPrefix string

	mu       sync.Mutex
	script   []Answer
	sent     []Sent
	attempts int
	requests int
}

func (m *Mock) start(t testing.TB) {
	m.t = t
	m.mux = http.NewServeMux()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.locked(func() { m.requests++ })
		m.mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
}

func (m *Mock) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

// Script queues answers, one for each well-formed message.
func (m *Mock) Script(answers ...Answer) {
	m.locked(func() { m.script = append(m.script, answers...) })
}

// Sent lists the messages accepted so far.
func (m *Mock) Sent() (sent []Sent) {
	m.locked(func() { sent = slices.Clone(m.sent) })
	return sent
}

// Attempts counts the well-formed messages, accepted or not.
func (m *Mock) Attempts() (n int) {
	m.locked(func() { n = m.attempts })
	return n
}

// Requests counts every request of any kind.
func (m *Mock) Requests() (n int) {
	m.locked(func() { n = m.requests })
	return n
}

// Await returns the nth accepted message, counting from 1, once there is one.
func (m *Mock) Await(t testing.TB, n int) Sent {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("message %d to be sent", n), func() bool { return len(m.Sent()) >= n })
	return m.Sent()[n-1]
}

func (m *Mock) reject(w http.ResponseWriter, code int, err error) {
	m.t.Errorf("the service refused a request: %v", err)
	m.refuse(w, http.StatusBadRequest, code, err.Error())
}

// accept answers a well-formed message. refusal, unless 0, is the code that the
// recipient's state calls for, and answer has a %q for the message's id.
func (m *Mock) accept(w http.ResponseWriter, s Sent, refusal int, answer string) {
	var a Answer
	m.locked(func() {
		m.attempts++
		if refusal != 0 {
			a = Answer{Status: http.StatusBadRequest, Code: refusal}
		} else if len(m.script) > 0 {
			a = m.script[0]
			m.script = m.script[1:]
		}
		s.ID = fmt.Sprintf("%s%d", m.idPrefix, m.attempts)
		if a.Status == 0 {
			m.sent = append(m.sent, s)
		}
	})
	if a.Before != nil {
		a.Before(s)
	}
	switch {
	case a.Drop:
		panic(http.ErrAbortHandler)
	case a.Status != 0:
		m.refuse(w, a.Status, a.Code, "refused by the mock")
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, answer, s.ID)
	}
}

// A Response is a gateway's answer to a webhook.
type Response struct {
	Status int
	Body   string
}

// Post sends a webhook. A failure to connect fails the test, and gives status 0.
func Post(t testing.TB, url string, header http.Header, body string) Response {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	var response *http.Response
	if err == nil {
		request.Header = header
		request.Close = true
		response, err = (&http.Client{Timeout: testenv.Timeout}).Do(request)
	}
	if err != nil {
		t.Errorf("webhook: %v", err)
		return Response{}
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return Response{response.StatusCode, string(content)}
}

// Photo is what the media named PhotoID holds, on either service.
var Photo = func() []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2)))
	return file.Bytes()
}()

// PhotoID names the only media that the mocks have.
const PhotoID = "photo1"

func length(text string) int { return len(utf16.Encode([]rune(text))) }
