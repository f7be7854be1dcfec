package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const maxMessageBytes = 4 << 20

// A connection is an MCP session that lasts for one listing or one call, so
// that no state passes from one user to another and none goes stale.
type connection struct {
	*mcp.ClientSession
	// write, once set, marks the next POST as a write, and records that it was sent.
	write  atomic.Pointer[atomic.Bool]
	answer atomic.Int32 // the HTTP status of that write
}

func (r *Runner) connect(ctx context.Context, def Definition, trusted bool, token string) (*connection, error) {
	conn := &connection{}
	route := r.route(trusted)
	send := func(req *http.Request) (*http.Response, error) {
		var sent *atomic.Bool
		transport := route.pooled
		ctx := req.Context()
		if req.Method == http.MethodPost {
			sent = conn.write.Swap(nil)
			if sent != nil {
				transport = route.once
				ctx = markSent(ctx, sent)
			}
		}
		req = req.Clone(ctx)
		for name, value := range def.Headers {
			req.Header.Set(name, strings.TrimSpace(value))
		}
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		if sent != nil {
			conn.answer.Store(int32(resp.StatusCode))
		}
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
		return resp, nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "turnway", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	var err error
	conn.ClientSession, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: def.URL, MaxRetries: -1, DisableStandaloneSSE: true,
		HTTPClient: &http.Client{Transport: roundTripper(send), CheckRedirect: func(req *http.Request, _ []*http.Request) error {
			return fmt.Errorf("the server redirects to %s%s, and a connector follows no redirect", originOf(req.URL), req.URL.Path)
		}},
	}, nil)
	return conn, err
}

func (r *Runner) disconnect(conn *connection) { r.later(func() { _ = conn.Close() }) }

func (r *Runner) runConnector(ctx context.Context, c *call) Result {
	token, err := r.credentials.token(ctx, c.scope, c.Definition)
	if err != nil {
		return c.unanswered(ctx, err.Error())
	}
	hidden := secretsOf(c.Definition, token)
	conn, err := r.connect(ctx, c.Definition, c.Trusted, token)
	if err != nil {
		return c.unanswered(ctx, hidden.explain(err))
	}
	defer r.disconnect(conn)
	if bytes.Contains(c.Parameters, []byte("x-mcp-header")) {
		// The client copies such arguments into headers only for tools it has listed.
		if _, err := conn.tools(ctx); err != nil {
			return c.unanswered(ctx, hidden.explain(err))
		}
	}
	if c.Write {
		conn.write.Store(&c.sent)
	}
	result, err := conn.CallTool(ctx, &mcp.CallToolParams{Name: c.Action, Arguments: c.args})
	switch {
	case err != nil && conn.refused(err):
		return Failure(StatusError, "%s", hidden.explain(err))
	case err != nil:
		return c.unanswered(ctx, hidden.explain(err))
	case result.NeedsInput():
		return Failure(StatusError, "the connector asked for more input, which cannot be given here")
	case result.IsError:
		return Result{Status: StatusError, Output: fmt.Appendf(nil, `{"error":%s}`, hidden.output(content(result)))}
	}
	return Result{Status: StatusOK, Output: hidden.output(content(result))}
}

// refused reports whether err is the server's own answer to the write.
func (conn *connection) refused(err error) bool {
	status := int(conn.answer.Load())
	if status >= http.StatusMultipleChoices {
		return !inconclusive(status)
	}
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	// The SDK reports its own transport failures under the codes -32005 to -32003.
	return ok && status != 0 && (answer.Code < -32005 || answer.Code > -32003)
}

// content is a result's text, with its structured form unless the text is that.
func content(result *mcp.CallToolResult) []byte {
	var parts []string
	for _, part := range result.Content {
		text := "[content that is not text]"
		switch p := part.(type) {
		case *mcp.TextContent:
			text = p.Text
		case *mcp.ResourceLink:
			text = p.URI
		case *mcp.EmbeddedResource:
			if p.Resource != nil && p.Resource.Text != "" {
				text = p.Resource.Text
			}
		}
		parts = append(parts, text)
	}
	text := strings.Join(parts, "\n")
	switch {
	case result.StructuredContent == nil || json.Valid([]byte(text)):
		return []byte(text)
	case text == "":
		return jsonx.Must(result.StructuredContent)
	}
	return jsonx.Must(object{"text": text, "data": result.StructuredContent})
}
