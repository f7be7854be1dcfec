package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

func (a *API) sessionRoutes() {
	a.route("GET /{agentRid}/sessions", a.listSessions)
	a.route("POST /{agentRid}/sessions", a.createSession)
	a.sessionRoute("GET", "", getSession)
	a.sessionRoute("DELETE", "", a.eraseSession)
	a.sessionRoute("GET", "/events", a.listEvents)
	a.sessionRoute("POST", "/events", a.postEvent)
	a.sessionRoute("POST", "/cancel", a.cancel)
	a.sessionRoute("POST", "/toolCalls/{callId}/confirm", a.decideReview(session.Confirm))
	a.sessionRoute("POST", "/toolCalls/{callId}/reject", a.decideReview(session.Reject))
	a.sessionRoute("POST", "/takeover", a.takeover)
	a.sessionRoute("POST", "/handback", a.handback)
	a.sessionRoute("POST", "/reply", a.replyAsPerson)
}

// A visibleSession is a session that the caller sees, with their rights in it.
type visibleSession struct {
	*session.Session
	access.Rights
	caller *access.Caller
	agent  *agent.Agent
}

type sessionHandler func(http.ResponseWriter, *http.Request, *visibleSession) error

// sessionRoute serves a path below one session, to callers who see that session.
func (a *API) sessionRoute(method, path string, serve sessionHandler) {
	pattern := method + " /{agentRid}/sessions/{sessionId}" + path
	a.route(pattern, func(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
		s, err := a.sessionOf(r, caller)
		if err != nil {
			return err
		}
		return serve(w, r, s)
	})
}

func (a *API) sessionOf(r *http.Request, caller *access.Caller) (*visibleSession, error) {
	found, err := a.agentOf(r, caller, access.Viewer)
	if err != nil {
		return nil, err
	}

	key, err := caller.SessionKey(found, r.PathValue("sessionId"))
	if err != nil {
		return nil, session.ErrNotFound()
	}
	return a.loadVisible(r.Context(), caller, found, key)
}

func (a *API) loadVisible(ctx context.Context, caller *access.Caller, found *agent.Agent, key stream.Key) (*visibleSession, error) {
	loaded, err := a.Sessions.Load(ctx, key)
	if err != nil {
		return nil, err
	}

	rights, err := caller.RightsIn(found, loaded)
	if err != nil {
		return nil, err
	}
	return &visibleSession{Session: loaded, Rights: rights, caller: caller, agent: found}, nil
}

func getSession(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	return s.describe(w, r, http.StatusOK)
}

// A sessionDetail is a session with its content.
type sessionDetail struct {
	session.Summary
	Items          []json.RawMessage        `json:"items"`
	ItemsAfter     int64                    `json:"itemsAfter,omitempty"`
	PendingReviews []*session.ReviewRequest `json:"pendingReviews"`
	Inputs         map[string]any           `json:"inputs"`
	Variables      map[string]any           `json:"variables"`
	Retrieval      session.Retrieval        `json:"retrievalContext,omitzero"`
	CanEdit        bool                     `json:"canEdit"`
}

func (s *visibleSession) describe(w http.ResponseWriter, r *http.Request, status int) (err error) {
	body := sessionDetail{
		Summary:   s.Summary(),
		Inputs:    map[string]any{},
		Variables: map[string]any{},
		Retrieval: s.Retrieval,
		CanEdit:   s.Edits,
	}
	maps.Copy(body.Inputs, s.Inputs)
	maps.Copy(body.Variables, s.Flow.Variables)

	body.Items, body.ItemsAfter, err = s.Items(r.Context(), s.View)
	if err != nil {
		return err
	}
	body.PendingReviews, err = s.PendingReviews(r.Context())
	if err != nil {
		return err
	}
	return reply(w, status, body)
}

// A newSession is the request to create one.
type newSession struct {
	SessionID string            `json:"sessionId"`
	Inputs    map[string]any    `json:"inputs"`
	Retrieval session.Retrieval `json:"retrievalContext"`
	Markings  []string          `json:"markings"`
	Preview   bool              `json:"preview"`
}

func (a *API) readNewSession(r *http.Request) (body newSession, err error) {
	data, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return body, err
	}
	var written struct {
		Inputs json.RawMessage `json:"inputs"`
	}
	if err := cmp.Or(strictjson.Decode(data, &body), strictjson.DecodeKnown(data, &written)); err != nil {
		return body, err
	}
	return body, cmp.Or(agent.CheckNumbers("inputs", written.Inputs), keys.CheckMarkings("markings", body.Markings))
}

func (a *API) createSession(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Viewer)
	if err != nil {
		return err
	}

	body, err := a.readNewSession(r)
	if err != nil {
		return err
	}

	key, err := caller.SessionKey(found, cmp.Or(body.SessionID, session.NewID("s")))
	if err != nil {
		return err
	}

	created, err := caller.Start(found, key, body.Preview)
	if err != nil {
		return err
	}

	created.Inputs = body.Inputs
	created.Retrieval = body.Retrieval
	markings := slices.Values(slices.Concat(created.Markings, body.Markings))
	created.Markings = slices.Compact(slices.Sorted(markings))
	s := &visibleSession{Rights: caller.RightsInNew(found)}
	s.Session, err = a.Sessions.Load(r.Context(), key)
	if err != nil {
		return err
	}

	s.Session, err = a.Engine.Create(r.Context(), s.Session, turn.Start{Created: created})
	if fault.Is(err, fault.Conflict) {
		// Only a caller who sees the session is told of the conflict.
		_, hidden := a.loadVisible(r.Context(), caller, found, key)
		return cmp.Or(hidden, err)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Location", Prefix+"/"+found.ID+"/sessions/"+url.PathEscape(key.Session))
	return s.describe(w, r, http.StatusCreated)
}

func (a *API) eraseSession(w http.ResponseWriter, r *http.Request, s *visibleSession) error {
	if err := a.Engine.Erase(r.Context(), s.Head); err != nil {
		return err
	}
	return noContent(w)
}
