// Package mcp lets an outside agent test and operate Turnway's agents over the
// Model Context Protocol, and holds the client behind `turnway mcp` and
// `turnway test`.
//
// The server keeps nothing between requests, so any node answers any of them.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/api/sandbox"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/turn"
)

// Path is where a gateway serves MCP.
const Path = "/mcp"

const instructions = "Turnway runs AI agents. To try an agent safely, use agents_chat_start, " +
	"agents_chat_send and agents_chat_end, or run_agent_auto_test. " +
	"interact_with_agent and the agent_*, contacts_* and opportunities_* tools act on real records; " +
	"the latter take dry_run."

// A Service holds what the tools need. Fill in every field, then call Handler.
type Service struct {
	Guard     *access.Guard
	Engine    *turn.Engine
	Sessions  *session.Store
	CRM       *crm.Service
	Interact  *interact.Service
	Sandboxes *sandbox.Service
	Logger    *slog.Logger
	// PublicURL and AllowedOrigins say which pages may call from a browser. Either may be empty.
	PublicURL      string
	AllowedOrigins []string
}

type callerKey struct{}

// Handler serves Streamable HTTP. Calls that still wait when lifetime ends fail
// with RESTARTING.
func (s *Service) Handler(lifetime context.Context) http.Handler {
	server := newServer()
	tools := slices.Concat(s.turnTools(), s.sandboxTools(), s.nativeTools())
	for _, t := range tools {
		server.AddTool(t.describe(), func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			ctx, cancel := context.WithCancelCause(ctx)
			defer cancel(nil)
			stop := context.AfterFunc(lifetime, func() {
				cancel(fault.New(fault.Restarting, "the server is restarting; try again"))
			})
			defer stop()
			return resultOf(s.call(ctx, t, r.Params.Arguments)), nil
		})
	}

	addCatalog(server, tools)
	transport := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: -1, // the gateway bounds it
	})
	return s.checkOrigin(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.admit(r)
		if err != nil {
			fault.From(err).Write(w)
			return
		}
		transport.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	}))
}

func implementation() *sdk.Implementation {
	about := &sdk.Implementation{Name: "turnway", Title: "Turnway", Version: "(devel)"}
	build, ok := debug.ReadBuildInfo()
	if ok && build.Main.Version != "" {
		about.Version = build.Main.Version
	}
	return about
}

// newServer announces lists that never change, so that no client holds a stream open.
func newServer() *sdk.Server {
	return sdk.NewServer(implementation(), &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
}

func (s *Service) admit(r *http.Request) (*access.Caller, error) {
	secret, ok := access.Bearer(r.Header.Get("Authorization"))
	if !ok {
		return nil, fault.New(fault.Unauthorized, "send an API key in the header Authorization: Bearer KEY")
	}
	return s.Guard.User(r.Context(), secret)
}

func (s *Service) call(ctx context.Context, t toolDef, args json.RawMessage) (output json.RawMessage, err error) {
	defer func() {
		p := recover()
		if p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		if err != nil && fault.From(err).Code == fault.Internal {
			s.Logger.Error("an MCP tool failed", "tool", t.Name, "error", err)
		}
	}()

	caller := ctx.Value(callerKey{}).(*access.Caller)
	if err := t.permit(caller); err != nil {
		return nil, err
	}
	if len(args) == 0 || string(args) == "null" {
		args = []byte("{}")
	}
	return t.run(ctx, caller, args)
}

func resultOf(output json.RawMessage, err error) *sdk.CallToolResult {
	if err != nil {
		output = fault.From(err).Body()
	}
	return &sdk.CallToolResult{
		IsError:           err != nil,
		StructuredContent: output,
		Content:           []sdk.Content{&sdk.TextContent{Text: string(output)}},
	}
}
