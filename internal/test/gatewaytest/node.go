// Package gatewaytest starts gateways on loopback, in this process or as the
// real binary, and talks to them as their clients do.
package gatewaytest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/models/modeltest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// An Object is a JSON object that a test writes.
type Object = map[string]any

// A Setup describes a node. Nodes with the same Database and Redis form a cluster.
type Setup struct {
	// Config is the config file's content; with nil and no Model, the node runs the demo.
	Config Object
	// Model, if set, is the default role of a Config that has no models.
	Model *modeltest.Server
	// Database defaults to a new SQLite file.
	Database string
	Redis    string
	// Logger defaults to the test's output. A Process ignores it.
	Logger *slog.Logger
	// Extensions add back ends. A Process ignores them.
	Extensions *gateway.Extensions
}

// KeyOf is the secret of the key that User makes.
func KeyOf(user string) string { return "test-key-of-" + user + "-0123456789" }

// User is an entry of the config's keys, with any further members.
func User(name string, more ...Object) Object {
	key := Object{"user": name, "key": KeyOf(name)}
	for _, members := range more {
		maps.Copy(key, members)
	}
	return key
}

func (s Setup) gatewayConfig(t testing.TB) gateway.Config {
	t.Helper()
	c := gateway.Config{
		Listen:   "127.0.0.1:0",
		Database: cmp.Or(s.Database, testenv.SQLitePath(t)),
		Redis:    s.Redis,
	}
	if s.Config == nil && s.Model == nil {
		return c
	}

	settings := Object{}
	if s.Model != nil {
		settings["models"] = Object{"default": s.Model.Config()}
	}
	maps.Copy(settings, s.Config)

	c.File = filepath.Join(t.TempDir(), "turnway.yaml")
	if err := os.WriteFile(c.File, encode(t, settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return c
}

// A Node is a running gateway.
type Node struct {
	URL string
	// Gateway is nil for a Process.
	Gateway *gateway.Gateway
}

// Start runs a gateway in this process until the test ends.
func Start(t testing.TB, s Setup) *Node {
	t.Helper()
	c := s.gatewayConfig(t)
	c.Logger = cmp.Or(s.Logger, slog.New(slog.NewTextHandler(t.Output(), nil)))
	c.Extensions = s.Extensions
	g, err := gateway.New(c)
	if err != nil {
		t.Fatal(err)
	}

	served := make(chan error, 1)
	go func() { served <- g.Serve() }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		if err := g.Shutdown(ctx); err != nil {
			t.Errorf("shut down: %v", err)
		}
		if err := <-served; err != nil {
			t.Errorf("serve: %v", err)
		}
	})
	return &Node{URL: "http://" + g.Addr().String(), Gateway: g}
}

// A Response is a whole HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   JSON
}

// API calls a REST route, such as "GET /agents". key may be "", and body nil.
func (n *Node) API(t testing.TB, key, route string, body any) Response {
	t.Helper()
	response, err := n.TryAPI(t, key, route, body)
	if err != nil {
		t.Fatalf("%s: %v", route, err)
	}
	return response
}

// TryAPI is API for a node that may be down.
func (n *Node) TryAPI(t testing.TB, key, route string, body any) (Response, error) {
	method, path, _ := strings.Cut(route, " ")
	var content string
	if body != nil {
		content = string(encode(t, body))
	}

	header := bearer(key)
	header.Set("Content-Type", "application/json")
	return Fetch(method, n.URL+rest.Prefix+path, header, content)
}

// Must is API for a call that has to succeed.
func (n *Node) Must(t testing.TB, key, route string, body any) JSON {
	t.Helper()
	response := n.API(t, key, route, body)
	if response.Status >= 300 {
		t.Fatalf("%s: %d %s", route, response.Status, response.Body)
	}
	return response.Body
}

// Events reads a session's whole log.
func (n *Node) Events(t testing.TB, key, agent, session string) (events []JSON) {
	t.Helper()
	token := ""
	for {
		page := n.Must(t, key, "GET /"+agent+"/sessions/"+session+"/events?pageToken="+token, nil)
		events = append(events, page.List("data")...)
		token = page.Text("nextPageToken")
		if token == "" {
			return events
		}
	}
}

// Fetch makes one request on a connection of its own.
func Fetch(method, url string, header http.Header, body string) (Response, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	maps.Copy(request.Header, header)
	request.Close = true

	client := &http.Client{Timeout: testenv.Timeout}
	response, err := client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: JSON(content)}, err
}

func bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// encode passes a JSON through as it is, valid or not.
func encode(t testing.TB, value any) []byte {
	if raw, ok := value.(JSON); ok {
		return []byte(raw)
	}
	data, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		t.Errorf("encode %T: %v", value, err)
	}
	return data
}
