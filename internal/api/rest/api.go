// Package rest serves the REST API. It translates and delegates: every access
// decision is package access's.
package rest

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"

	"github.com/turnway/turnway/internal/channels/render"

	"github.com/turnway/turnway/internal/tools/connector"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/watch"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

// Prefix starts the path of every route.
const Prefix = "/ai/v2/aipAgents"

// An API holds what the routes need. Fill in every field, then call Handler once.
type API struct {
	Guard       *access.Guard
	Agents      *agent.Registry
	Keys        *keys.Store
	Credentials *connector.Credentials
	Knowledge   *knowledge.Base
	Watch       *watch.Service
	Engine      *turn.Engine
	Sessions    *session.Store
	Logger      *slog.Logger
	// Channels tell the render route how an agent's turns are sent.
	Channels []*channels.Channel
	// Previews render, by origin, for an agent that has no such channel.
	Previews map[string]render.Target
	// RequestBytes bounds a JSON body; 0 lifts the bound.
	RequestBytes int
	// OnAgentDeleted erases an agent's sessions and knowledge. It is called both
	// before and after the agent is removed, so it must be safe to repeat.
	OnAgentDeleted func(context.Context, *agent.Agent) error

	// muxes holds one mux for each first segment of a path, and under
	// anyAgent the one for paths that start with an agent's id. One mux cannot
	// hold both /agents/{agentRid} and /{agentRid}/sessions.
	muxes    map[string]*http.ServeMux
	patterns []string
}

const anyAgent = "{agentRid}"

// A handler returns an error only if it has written nothing.
type handler func(w http.ResponseWriter, r *http.Request, caller *access.Caller) error

// Handler serves every path under Prefix.
func (a *API) Handler() http.Handler {
	a.muxes = map[string]*http.ServeMux{anyAgent: http.NewServeMux()}
	a.agentRoutes()
	a.keyRoutes()
	a.connectorRoutes()
	a.knowledgeRoutes()
	a.sessionRoutes()
	return http.HandlerFunc(a.dispatch)
}

// Routes lists the pattern of every route below Prefix.
func Routes() []string {
	var a API
	a.Handler()
	return a.patterns
}

// route serves a pattern below Prefix, such as "GET /agents", to callers with a key.
func (a *API) route(pattern string, serve handler) {
	a.patterns = append(a.patterns, pattern)
	method, path, _ := strings.Cut(pattern, " ")
	segment := firstSegment(path)
	if a.muxes[segment] == nil {
		a.muxes[segment] = http.NewServeMux()
	}

	a.muxes[segment].HandleFunc(method+" "+Prefix+path, func(w http.ResponseWriter, r *http.Request) {
		caller, err := a.authenticate(r)
		if err == nil {
			err = serve(w, r, caller)
		}
		if err != nil {
			a.fail(w, r, err)
		}
	})
}

func (a *API) authenticate(r *http.Request) (*access.Caller, error) {
	secret, ok := access.Bearer(r.Header.Get("Authorization"))
	if !ok {
		return nil, fault.New(fault.Unauthorized, "send an API key in the header Authorization: Bearer KEY")
	}
	return a.Guard.User(r.Context(), secret)
}

func (a *API) dispatch(w http.ResponseWriter, r *http.Request) {
	mux := a.muxes[firstSegment(strings.TrimPrefix(r.URL.Path, Prefix))]
	if mux == nil {
		mux = a.muxes[anyAgent]
	}
	if hasRoute(mux, r) {
		mux.ServeHTTP(w, r)
		return
	}

	allowed := allowedMethods(mux, r)
	if allowed == "" {
		a.fail(w, r, fault.New(fault.NotFound, "there is no route %.200q", r.URL.Path))
		return
	}
	w.Header().Set("Allow", allowed)
	refusal := fault.New(fault.InvalidRequest, "this route takes %s, not %.20s", allowed, r.Method)
	_ = reply(w, http.StatusMethodNotAllowed, json.RawMessage(refusal.Body()))
}

func hasRoute(mux *http.ServeMux, r *http.Request) bool {
	_, pattern := mux.Handler(r)
	return pattern != ""
}

// allowedMethods lists the methods that the request's path takes, as an Allow header does.
func allowedMethods(mux *http.ServeMux, r *http.Request) string {
	methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	probe := r.WithContext(r.Context()) // a copy
	var allowed []string
	for _, method := range methods {
		probe.Method = method
		if hasRoute(mux, probe) {
			allowed = append(allowed, method)
		}
	}
	return strings.Join(allowed, ", ")
}

func (a *API) fail(w http.ResponseWriter, r *http.Request, err error) {
	e := fault.From(err)
	if e.Code == fault.Internal || e.Code == fault.Unavailable {
		a.Logger.Error("request failed", "route", r.Pattern, "error", err)
	}
	e.Write(w)
}

func firstSegment(path string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return segment
}
