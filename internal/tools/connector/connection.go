package connector

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

const (
	maxMessageBytes = 4 << 20
	maxListPages    = 20
)

// A connection is an MCP session that lasts for one listing or one call, so
// that no state passes from one user to another and none goes stale.
type connection struct {
	*mcp.ClientSession
	route   remote.Route
	headers map[string]string
	token   string

	// nextWrite, once set, marks the next POST as that write.
	nextWrite atomic.Pointer[remote.Attempt]
	// writeStatus is the HTTP status that answered the write.
	writeStatus atomic.Int32
}

func (c *Client) connect(ctx context.Context, def tools.Definition, trusted bool, token string) (*connection, error) {
	conn := &connection{route: c.transports.For(trusted), headers: def.Headers, token: token}
	client := mcp.NewClient(&mcp.Implementation{Name: "turnway", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	transport := &mcp.StreamableClientTransport{
		Endpoint:             def.URL,
		MaxRetries:           -1,
		DisableStandaloneSSE: true,
		HTTPClient:           &http.Client{Transport: conn, CheckRedirect: refuseRedirect},
	}
	var err error
	conn.ClientSession, err = client.Connect(ctx, transport, nil)
	return conn, err
}

// disconnect ends the session in the background, since no caller need wait for that.
func (c *Client) disconnect(conn *connection) {
	closeSession := func() { _ = conn.Close() }
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Err() != nil {
		go closeSession()
		return
	}
	c.background.Go(closeSession)
}

func refuseRedirect(req *http.Request, _ []*http.Request) error {
	target := egress.OriginOf(req.URL) + req.URL.Path
	return fmt.Errorf("the server redirects to %s, and a connector follows no redirect", target)
}

// RoundTrip sends one of the SDK's requests.
func (conn *connection) RoundTrip(req *http.Request) (*http.Response, error) {
	var write *remote.Attempt
	if req.Method == http.MethodPost {
		write = conn.nextWrite.Swap(nil)
	}
	ctx := req.Context()
	transport := conn.route.Pooled
	if write != nil {
		ctx = write.Watch(ctx)
		transport = conn.route.Once
	}

	req = req.Clone(ctx)
	for name, value := range conn.headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	req.Header.Set("Authorization", "Bearer "+conn.token)
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}

	if write != nil {
		conn.writeStatus.Store(int32(resp.StatusCode))
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
	return resp, nil
}

// refusedWrite reports whether err is the server's own answer to the write.
func (conn *connection) refusedWrite(err error) bool {
	status := int(conn.writeStatus.Load())
	if status >= http.StatusMultipleChoices {
		return !remote.Inconclusive(status)
	}
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || status == 0 {
		return false
	}
	sdkTransportFailure := answer.Code >= -32005 && answer.Code <= -32003
	return !sdkTransportFailure
}

func (conn *connection) listTools(ctx context.Context) (all []*mcp.Tool, err error) {
	cursor := ""
	for range maxListPages {
		page, err := conn.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		all = append(all, page.Tools...)
		cursor = page.NextCursor
		if cursor == "" || len(all) > tools.MaxTools {
			break
		}
	}
	return all, nil
}
