package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/base/fault"
)

// A Client calls a gateway's tools. Each call connects afresh, so none that fails
// and no restart of the server affects the next.
type Client struct {
	endpoint string
	key      string
}

// NewClient takes a gateway's URL, with or without Path.
func NewClient(server, key string) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(server))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a server's URL, such as http://127.0.0.1:8080", server)
	}
	key = strings.TrimSpace(key)
	if key == "" {
		return nil, errors.New("give an API key in TURNWAY_KEY or --key; `turnway keys create` makes one")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), Path) + Path
	return &Client{endpoint: u.String(), key: key}, nil
}

// RoundTrip adds the key, and turns a refusal into an error. A redirect is one
// too, as it would take the key along.
func (c *Client) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.key)
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	var refused struct{ Error fault.Error }
	if json.Unmarshal(body, &refused) == nil && refused.Error.Code != "" {
		return nil, &refused.Error
	}
	return nil, fmt.Errorf("it answered %s", response.Status)
}

// withConnection runs one request. Its error is a *fault.Error.
func withConnection[T any](
	ctx context.Context, c *Client, request func(*sdk.ClientSession) (T, error),
) (answer T, err error) {
	connection, err := sdk.NewClient(implementation(), nil).Connect(ctx, &sdk.StreamableClientTransport{
		Endpoint:             c.endpoint,
		HTTPClient:           &http.Client{Transport: c},
		MaxRetries:           -1,
		DisableStandaloneSSE: true,
	}, nil)
	advice := "check the URL, and that the server runs"
	if err == nil {
		defer connection.Close()
		answer, err = request(connection)
		if err == nil {
			return answer, nil
		}
		advice = "the call may or may not have run"
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return answer, refusal
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return answer, fault.New(fault.Unavailable, "no answer from Turnway at %s (%v); %s", c.endpoint, err, advice)
}

func (c *Client) call(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	params := &sdk.CallToolParams{Name: name}
	if len(args) > 0 {
		params.Arguments = args
	}

	result, err := withConnection(ctx, c,
		func(s *sdk.ClientSession) (*sdk.CallToolResult, error) { return s.CallTool(ctx, params) })
	if err != nil {
		return nil, err
	}

	var output json.RawMessage
	for _, content := range result.Content {
		if text, ok := content.(*sdk.TextContent); ok {
			output = []byte(text.Text)
		}
	}

	var failed struct{ Error fault.Error }
	switch {
	case !result.IsError && json.Valid(output):
		return output, nil
	case json.Unmarshal(output, &failed) != nil:
		return nil, fault.New(fault.Unavailable, "%s did not answer as Turnway does; check the URL", c.endpoint)
	}
	return nil, &failed.Error
}

// Bridge serves the gateway's tools and resources on a transport, until that closes.
func (c *Client) Bridge(ctx context.Context, local sdk.Transport) error {
	server, err := withConnection(ctx, c, func(s *sdk.ClientSession) (*sdk.Server, error) {
		server := newServer()
		for t, err := range s.Tools(ctx, nil) {
			if err != nil {
				return nil, err
			}
			server.AddTool(t, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return resultOf(c.call(ctx, t.Name, r.Params.Arguments)), nil
			})
		}
		for resource, err := range s.Resources(ctx, nil) {
			if err != nil {
				return nil, err
			}
			server.AddResource(resource, c.readResource)
		}
		return server, nil
	})
	if err != nil {
		return err
	}
	return server.Run(ctx, local)
}

func (c *Client) readResource(ctx context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	result, err := withConnection(ctx, c, func(s *sdk.ClientSession) (*sdk.ReadResourceResult, error) {
		return s.ReadResource(ctx, &sdk.ReadResourceParams{URI: r.Params.URI})
	})
	if err != nil {
		return nil, err
	}
	return &sdk.ReadResourceResult{Contents: result.Contents}, nil
}
