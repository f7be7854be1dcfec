// Package remotetest is a scripted remote agent, which speaks any of the three protocols:
//
//	remote := remotetest.Start(t, agent.ProtocolAGUI)
//	remote.Script(remotetest.Call("c1", "find", `{}`).Result("c1", `"shipped"`).Text("It has shipped."))
//
// It refuses a history that the agent's model provider would refuse, and that fails the test.
// The tests in web/test run agents that are written with the real libraries.
package remotetest

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/turnway/turnway/internal/agent"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const (
	// Token is the secret that the agent demands, as a bearer.
	Token = "remote-agent-token-0123456789"
	// DefaultText answers a run for which there is no script.
	DefaultText = "Hello from the remote agent."
)

// Protocols lists every value of `remote.protocol`.
var Protocols = []string{agent.ProtocolAGUI, agent.ProtocolAISDK, agent.ProtocolOpenAI}

// A Server is a remote agent on loopback.
type Server struct {
	Protocol string
	// URL is the whole endpoint.
	URL string

	t       testing.TB
	address string
	server  *http.Server

	mu       sync.Mutex
	script   []Run
	requests []Request
}

// Start runs an agent until the test ends.
func Start(t testing.TB, protocol string) *Server {
	s := &Server{Protocol: protocol, t: t, address: fmt.Sprint("127.0.0.1:", testenv.FreePort(t))}
	s.URL = "http://" + s.address + "/run"
	s.Restart()
	t.Cleanup(s.Stop)
	return s
}

// Stop closes every connection, and refuses new ones.
func (s *Server) Stop() { _ = s.server.Close() }

// Restart serves again after Stop, at the same URL.
func (s *Server) Restart() {
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		s.t.Fatal(err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /run", s.serve)
	s.server = &http.Server{Handler: routes}
	go s.server.Serve(listener) //nolint:errcheck // it ends with Stop
}

// Config is the value of an agent's `remote`, with any further members.
func (s *Server) Config(more ...gt.Object) gt.Object {
	config := gt.Object{"protocol": s.Protocol, "url": s.URL, "headers": gt.Object{"Authorization": "Bearer " + Token}}
	for _, members := range more {
		maps.Copy(config, members)
	}
	return config
}

// Script queues the answers to the next requests.
func (s *Server) Script(runs ...Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, runs...)
}

// Requests returns those that had the Token.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request, and fails the test if there is none.
func (s *Server) Last() Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the remote agent got no request")
	}
	return requests[len(requests)-1]
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if credentials := r.Header.Get("Authorization"); credentials != "Bearer "+Token {
		http.Error(w, "unknown credentials: "+credentials, http.StatusUnauthorized)
		return
	}
	request := Request{Header: r.Header, Body: gt.JSON(body), protocol: s.Protocol}
	run, number := s.take(request)
	if err := request.check(); err != nil {
		s.t.Errorf("the remote agent refused a request: %v\n%s", err, body)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	run.play(&stream{response: w, request: r, protocol: s.Protocol, run: number})
}

// take records a request, and returns its answer and its number, counted from 1.
func (s *Server) take(request Request) (Run, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	run := Text(DefaultText)
	if len(s.script) > 0 {
		run = s.script[0]
		s.script = s.script[1:]
	}
	return run, len(s.requests)
}
