package rest

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// maxScanned bounds the sessions that one page of a list looks at. Past it, a
// page may be short or empty and still have a next.
const maxScanned = 20_000

func (a *API) listSessions(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Viewer)
	if err != nil {
		return err
	}
	p, query, err := sessionQuery(r)
	if err != nil {
		return err
	}
	query.Account = found.Account
	query.Agent = found.ID
	if caller.RoleIn(found) < access.Editor {
		query.Owner = caller.User
	}

	// The log cannot apply rights or the other filters, so it is scanned until the page is full.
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
			_, hidden := caller.RightsIn(found, s)
			if hidden == nil && matchesFilters(summary, filters) {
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

func matchesFilters(summary session.Summary, filters url.Values) bool {
	matches := func(name, value string) bool {
		wanted := filters.Get(name)
		return wanted == "" || strings.EqualFold(wanted, value)
	}
	return matches("channel", summary.Channel) &&
		matches("handledBy", summary.HandledBy) &&
		matches("needsPerson", strconv.FormatBool(summary.NeedsPerson))
}

func checkFilter(r *http.Request, name string, values ...string) error {
	given := r.URL.Query().Get(name)
	if given != "" && !slices.Contains(values, given) {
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
	err = cmp.Or(
		checkFilter(r, "state", session.States...),
		checkFilter(r, "handledBy", "bot", "human"),
		checkFilter(r, "needsPerson", "true", "false"),
	)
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
