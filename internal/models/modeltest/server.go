// Package modeltest is a scripted model provider on loopback. It speaks OpenAI's
// chat completions, Responses and embeddings, and Anthropic's Messages, and refuses what they refuse.
//
//	mock := modeltest.Start(t)
//	gate := modeltest.NewGate()
//	mock.Script(
//		modeltest.Call("find_order", `{"id":"A7"}`),
//		modeltest.Text("It has ").Wait(gate).Text("shipped."),
//	)
//
// A test whose requests were refused fails when it ends, unless it has asked
// for Refused.
package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/turnway/turnway/internal/models/anthropic/anthropictest"
	"github.com/turnway/turnway/internal/models/modeltest/mockapi"
	"github.com/turnway/turnway/internal/models/openai/openaitest"
)

// What the configs hold. Any key is accepted, and any model.
const (
	APIKey    = "sk-mock-0123456789abcdef"
	ModelName = mockapi.ModelName
)

// The chat routes.
const (
	APIChat      = mockapi.APIChat
	APIResponses = mockapi.APIResponses
	APIAnthropic = mockapi.APIAnthropic
)

// A Request is a chat request, in the same form from every route.
type Request = mockapi.Request

// DefaultText is the reply when there is neither a script nor a handler.
const DefaultText = "Hello from the mock."

// A Server is safe for concurrent use.
type Server struct {
	// URL is the base URL for either provider. It ends in /v1.
	URL string

	stopping    chan struct{}
	connections atomic.Int64
	abandoned   atomic.Int64
	callIDs     atomic.Int64

	mu           sync.Mutex
	rules        Rules
	reasoned     map[string]bool // the calls that followed reasoning
	cached       map[string]bool // the prefixes that were seen
	script       []Reply
	handler      func(Request) Reply
	requests     []Request
	refusals     []string
	refusalsRead int
	embed        func(text string) []float32
	embedStatus  int
	embedded     []string
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{stopping: make(chan struct{}), embed: HashEmbedding, reasoned: map[string]bool{}, cached: map[string]bool{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	s.URL = server.URL + "/v1"
	t.Cleanup(func() {
		close(s.stopping)
		server.CloseClientConnections()
		server.Close()
		for _, reason := range s.refusals[s.refusalsRead:] {
			t.Errorf("the model provider refused a request: %s", reason)
		}
	})
	return s
}

// Script queues replies, one for each chat request that is not refused.
func (s *Server) Script(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Handle sets what answers while the script is empty. It may be called concurrently.
func (s *Server) Handle(handler func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// Requests returns the chat requests so far that were not refused.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest of Requests, or a zero one.
func (s *Server) Last() (last Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.requests); n > 0 {
		last = s.requests[n-1]
	}
	return last
}

// Forget drops the record of requests, which a long run would fill memory with.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
	s.embedded = nil
}

// Refused counts the requests that were refused as invalid.
func (s *Server) Refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusalsRead = len(s.refusals)
	return len(s.refusals)
}

// Abandoned counts the requests that the client closed during a Wait, Hang or Pause.
func (s *Server) Abandoned() int { return int(s.abandoned.Load()) }

// Connections counts the connections accepted so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/embeddings") {
		s.serveEmbeddings(w, body)
		return
	}
	format := formatOf(r)
	if format == nil {
		writeError(w, http.StatusNotFound, "no such route: "+r.Method+" "+r.URL.Path)
		return
	}

	req := Request{URL: r.URL, Header: r.Header, Body: body}
	if err := s.admit(format, &req); err != nil {
		s.refuse(w, err)
		return
	}
	response := &stream{
		Response: &mockapi.Response{Writer: w, Request: req},
		server:   s,
		ctx:      r.Context(),
		format:   format,
	}
	response.play(s.replyTo(req))
}

// formatOf returns nil unless r is for a chat route.
func formatOf(r *http.Request) mockapi.Format {
	switch {
	case r.Method != http.MethodPost:
		return nil
	case strings.HasSuffix(r.URL.Path, "/chat/completions"):
		return &openaitest.Completions{}
	case strings.HasSuffix(r.URL.Path, "/responses"):
		return &openaitest.Responses{}
	case r.URL.Path == "/v1/messages":
		return &anthropictest.Messages{}
	}
	return nil
}

// admit reads a request, and applies the API's rules and then the model's.
func (s *Server) admit(format mockapi.Format, req *Request) error {
	if err := format.Parse(req); err != nil {
		return err
	}
	if err := req.Check(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(s.rules.check(req), s.checkReasoningIsBack(req)); err != nil {
		return err
	}
	if s.rules.CountsTokens {
		req.InputTokens = req.Tokens()
		req.CachedTokens = s.useCache(req)
	}
	req.SeparateContext()
	return nil
}

func (s *Server) replyTo(req Request) Reply {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	handler := s.handler
	if len(s.script) > 0 {
		next := s.script[0]
		s.script = s.script[1:]
		handler = func(Request) Reply { return next }
	}
	s.mu.Unlock()
	if handler == nil {
		return Text(DefaultText)
	}
	return handler(req)
}

func (s *Server) refuse(w http.ResponseWriter, reason error) {
	s.mu.Lock()
	s.refusals = append(s.refusals, reason.Error())
	s.mu.Unlock()
	status := http.StatusBadRequest
	if other, ok := errors.AsType[mockapi.StatusError](reason); ok {
		status = other.Status
	}
	writeError(w, status, reason.Error())
}

type object = mockapi.Object

func errorBody(kind, message string) object {
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func writeError(w http.ResponseWriter, status int, message string) {
	kind := "invalid_request_error"
	if status >= 500 {
		kind = "api_error"
	}
	writeJSON(w, status, errorBody(kind, message))
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}
