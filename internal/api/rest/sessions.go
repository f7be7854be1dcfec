package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// maxScanned bounds the sessions that one page of a list looks at. Past it, a
// page may be short or empty and still have a next.
const maxScanned = 20_000

func (a *API) sessionRoutes() {
	a.route("GET /{agentRid}/sessions", a.listSessions)
	a.route("POST /{agentRid}/sessions", a.createSession)
	a.sessionRoute("GET", "", func(w http.ResponseWriter, r *http.Request, s *seen) error { return s.describe(w, r, http.StatusOK) })
	a.sessionRoute("DELETE", "", a.eraseSession)
	a.sessionRoute("GET", "/events", a.listEvents)
	a.sessionRoute("POST", "/events", a.postEvent)
	a.sessionRoute("POST", "/cancel", a.cancel)
	a.sessionRoute("POST", "/toolCalls/{callId}/confirm", a.decider(session.Confirm))
	a.sessionRoute("POST", "/toolCalls/{callId}/reject", a.decider(session.Reject))
	a.sessionRoute("POST", "/takeover", a.takeover)
	a.sessionRoute("POST", "/handback", a.handback)
	a.sessionRoute("POST", "/reply", a.replyAsPerson)
}

// seen is a session that the caller sees.
type seen struct {
	*session.Session
	access.Rights
	caller *access.Caller
	agent  *agent.Agent
}

type sessionHandler func(http.ResponseWriter, *http.Request, *seen) error

func (a *API) sessionRoute(method, path string, serve sessionHandler) {
	a.route(method+" /{agentRid}/sessions/{sessionId}"+path, func(w http.ResponseWriter, r *http.Request, caller *access.Caller) (err error) {
		s := &seen{caller: caller}
		s.agent, err = a.Guard.Agent(r.Context(), caller, r.PathValue("agentRid"), access.Viewer)
		if err != nil {
			return err
		}
		key, err := caller.SessionKey(s.agent, r.PathValue("sessionId"))
		if err != nil {
			return session.ErrNotFound()
		}
		s.Session, err = a.Sessions.Load(r.Context(), key)
		if err != nil {
			return err
		}
		s.Rights, err = caller.RightsIn(s.agent, s.Session)
		if err != nil {
			return err
		}
		return serve(w, r, s)
	})
}

func (s *seen) describe(w http.ResponseWriter, r *http.Request, status int) (err error) {
	body := struct {
		session.Summary
		Items          []json.RawMessage        `json:"items"`
		ItemsAfter     int64                    `json:"itemsAfter,omitempty"`
		PendingReviews []*session.ReviewRequest `json:"pendingReviews"`
		Inputs         map[string]any           `json:"inputs"`
		Variables      map[string]any           `json:"variables"`
		Retrieval      session.Retrieval        `json:"retrievalContext,omitzero"`
		CanEdit        bool                     `json:"canEdit"`
	}{Summary: s.Summary(), Inputs: map[string]any{}, Variables: map[string]any{}, Retrieval: s.Retrieval, CanEdit: s.Edits}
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

func (a *API) createSession(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	ag, err := a.Guard.Agent(r.Context(), caller, r.PathValue("agentRid"), access.Viewer)
	if err != nil {
		return err
	}
	var body struct {
		SessionID string            `json:"sessionId"`
		Inputs    map[string]any    `json:"inputs"`
		Retrieval session.Retrieval `json:"retrievalContext"`
		Markings  []string          `json:"markings"`
		Preview   bool              `json:"preview"`
	}
	if err := cmp.Or(a.decode(r, &body), keys.CheckMarkings("markings", body.Markings)); err != nil {
		return err
	}
	key, err := caller.SessionKey(ag, cmp.Or(body.SessionID, session.NewID("s")))
	if err != nil {
		return err
	}
	created, err := caller.Start(ag, key, body.Preview)
	if err != nil {
		return err
	}
	created.Inputs = body.Inputs
	created.Retrieval = body.Retrieval
	created.Markings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(created.Markings, body.Markings))))
	s := &seen{Rights: caller.RightsInNew(ag)}
	s.Session, err = a.Sessions.Load(r.Context(), key)
	if err != nil {
		return err
	}
	s.Session, err = a.Engine.Create(r.Context(), s.Session, turn.Start{Created: created})
	if err != nil {
		return err
	}
	w.Header().Set("Location", Prefix+"/"+ag.ID+"/sessions/"+url.PathEscape(key.Session))
	return s.describe(w, r, http.StatusCreated)
}

func (a *API) eraseSession(w http.ResponseWriter, r *http.Request, s *seen) error {
	if err := a.Engine.Erase(r.Context(), s.Head); err != nil {
		return err
	}
	return noContent(w)
}

func (a *API) listSessions(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	ag, err := a.Guard.Agent(r.Context(), caller, r.PathValue("agentRid"), access.Viewer)
	if err != nil {
		return err
	}
	p, query, err := sessionQuery(r)
	if err != nil {
		return err
	}
	query.Account = ag.Account
	query.Agent = ag.ID
	if caller.RoleIn(ag) < access.Editor {
		query.Owner = caller.User
	}
	filters := r.URL.Query()
	var summaries []session.Summary
	for scanned := 0; scanned < maxScanned; scanned += query.Limit {
		heads, err := a.Sessions.Log.List(r.Context(), query)
		if err != nil {
			return err
		}
		for _, head := range heads {
			s, err := a.Sessions.At(r.Context(), head)
			if err != nil {
				return err
			}
			summary := s.Summary()
			_, hidden := caller.RightsIn(ag, s)
			if hidden == nil && matches(filters.Get("channel"), summary.Channel) && matches(filters.Get("handledBy"), summary.HandledBy) &&
				matches(filters.Get("needsPerson"), strconv.FormatBool(summary.NeedsPerson)) {
				if len(summaries) == p.size {
					return replyList(w, summaries, sessionCursor(query.After))
				}
				summaries = append(summaries, summary)
			}
			query.After = head
		}
		if len(heads) < query.Limit {
			return replyList(w, summaries, "")
		}
	}
	return replyList(w, summaries, sessionCursor(query.After))
}

func matches(filter, value string) bool { return filter == "" || strings.EqualFold(filter, value) }

func checkFilter(r *http.Request, name string, values ...string) error {
	if given := r.URL.Query().Get(name); given != "" && !slices.Contains(values, given) {
		return fault.At(name, "must be one of %s", strings.Join(values, ", "))
	}
	return nil
}

func sessionCursor(h stream.Head) string { return fmt.Sprintf("%d %d", h.UpdatedAt.UnixMilli(), h.ID) }

func sessionQuery(r *http.Request) (p page, q stream.Query, err error) {
	p, err = pageOf(r)
	if err != nil {
		return p, q, err
	}
	q.Status = r.URL.Query().Get("state")
	q.Limit = max(p.size+1, defaultPageSize)
	err = cmp.Or(checkFilter(r, "state", session.States...), checkFilter(r, "handledBy", "bot", "human"), checkFilter(r, "needsPerson", "true", "false"))
	if err != nil {
		return p, q, err
	}
	if p.after != "" {
		var millis int64
		if _, err := fmt.Sscanf(p.after, "%d %d", &millis, &q.After.ID); err != nil {
			return p, q, errPageToken()
		}
		q.After.UpdatedAt = time.UnixMilli(millis)
	}
	return p, q, nil
}
