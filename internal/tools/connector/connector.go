// Package connector is the tool type `user_connectors`: the actions of an MCP server,
// called with the credential of the user who owns the session.
package connector

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/singleflight"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/cache"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

// A Client lists and calls the actions of connectors. It is safe for concurrent use.
type Client struct {
	transports  *remote.Transports
	credentials *Credentials

	listings cache.Cache[string, listing]
	fetches  singleflight.Group

	closed     context.Context
	close      context.CancelFunc
	mu         sync.Mutex // orders additions to background with Close
	background sync.WaitGroup
}

// NewClient returns a Client, which the caller must Close.
func NewClient(transports *remote.Transports, credentials *Credentials) *Client {
	c := &Client{transports: transports, credentials: credentials}
	c.closed, c.close = context.WithCancel(context.Background())
	return c
}

// Close ends the Client's own work. Calls in progress end with their contexts.
func (c *Client) Close() {
	c.mu.Lock()
	c.close()
	c.mu.Unlock()
	c.background.Wait()
}

// Type returns the tool type. With a nil client it can only check definitions.
func Type(client *Client) tools.Type {
	return tools.Type{Fields: []string{"url", "headers", "read"}, Lists: true, Backend: client}
}

// Validate implements tools.Backend.
func (*Client) Validate(def tools.Definition, _ tools.Objects) error {
	if def.Mode == tools.ModeAuto {
		return fault.At("mode",
			"a connector's writes always wait for review; leave mode out, and list its read-only actions under read")
	}
	return remote.Validate(def)
}

// Func implements tools.Backend.
func (c *Client) Func(t tools.Tool, s tools.Scope) tool.Func {
	return tool.Func{Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
		output, err := c.call(ctx, t, s, call.Arguments)
		return tool.Result{Output: output}, err
	}}
}

func (c *Client) call(ctx context.Context, t tools.Tool, s tools.Scope, args json.RawMessage) (json.RawMessage, error) {
	token, err := c.credentials.token(ctx, s, t.Definition)
	if err != nil {
		return nil, t.NotSent(ctx, err.Error())
	}
	secrets := remote.SecretsOf(t.Definition, token)
	conn, err := c.connect(ctx, t.Definition, t.Trusted, token)
	if err != nil {
		return nil, t.NotSent(ctx, secrets.Explain(err))
	}
	defer c.disconnect(conn)
	if bytes.Contains(t.Parameters, []byte("x-mcp-header")) {
		// The SDK copies such arguments into headers only for tools that it has listed.
		if _, err := conn.listTools(ctx); err != nil {
			return nil, t.NotSent(ctx, secrets.Explain(err))
		}
	}

	attempt := &remote.Attempt{Tool: t}
	if t.Write {
		conn.nextWrite.Store(attempt)
	}
	result, err := conn.CallTool(ctx, &mcp.CallToolParams{Name: t.Action, Arguments: args})
	switch {
	case err != nil && conn.refusedWrite(err):
		return nil, &tool.Failure{Message: secrets.Explain(err)}
	case err != nil:
		return nil, attempt.Unanswered(ctx, secrets.Explain(err))
	case result.NeedsInput():
		return nil, &tool.Failure{Message: "the connector asked for more input, which cannot be given here"}
	case result.IsError:
		output := map[string]json.RawMessage{"error": secrets.Output(content(result))}
		return nil, &tool.Failure{Message: "the connector reported an error", Output: output}
	}
	return secrets.Output(content(result)), nil
}

// content is a result's text, with its structured form unless the text is that.
func content(result *mcp.CallToolResult) []byte {
	var parts []string
	for _, part := range result.Content {
		parts = append(parts, textOf(part))
	}
	text := strings.Join(parts, "\n")
	switch {
	case result.StructuredContent == nil || json.Valid([]byte(text)):
		return []byte(text)
	case text == "":
		return jsonx.Must(result.StructuredContent)
	}
	return jsonx.Must(map[string]any{"text": text, "data": result.StructuredContent})
}

func textOf(part mcp.Content) string {
	switch part := part.(type) {
	case *mcp.TextContent:
		return part.Text
	case *mcp.ResourceLink:
		return part.URI
	case *mcp.EmbeddedResource:
		if part.Resource != nil && part.Resource.Text != "" {
			return part.Resource.Text
		}
	}
	return "[content that is not text]"
}
