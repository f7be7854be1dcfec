package tools

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	listTimeout = 5 * time.Second
	listingLife = time.Minute
	// failureLife keeps a connector that hangs from delaying every turn.
	failureLife    = 15 * time.Second
	maxListPages   = 20
	maxDescription = 2 << 10
	maxListedBytes = 512 << 10
)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// A listing is what a connector offers to one credential.
type listing struct {
	actions  []action
	problems []error
	expires  time.Time
}

type action struct {
	name, description string
	parameters        json.RawMessage
}

// tool names the action after its connector, and adds that name to taken.
func (a action) tool(def Definition, taken map[string]bool) Tool {
	t := newTool(def, !slices.Contains(def.Read, a.name))
	t.Action = a.name
	t.Parameters = a.parameters
	t.Description = strings.TrimSpace(def.Description + " " + a.description)
	t.Name = def.Name + "_" + notInName.ReplaceAllString(a.name, "_")
	if len(t.Name) > maxName || taken[t.Name] {
		sum := sha256.Sum256([]byte(def.Name + "/" + a.name))
		t.Name = fmt.Sprintf("%.55s_%x", t.Name, sum[:4])
	}
	taken[t.Name] = true
	return t
}

func (r *Runner) list(ctx context.Context, def Definition, s Scope) listing {
	token, err := r.credentials.token(ctx, s, def)
	if err != nil {
		return listing{problems: []error{err}}
	}
	sum := sha256.Sum256(jsonx.Must([]any{def.URL, def.Headers, def.Trusted, token}))
	key := string(sum[:])
	if cached, ok := r.listings.get(key); ok && time.Now().Before(cached.expires) {
		return cached
	}
	select {
	case <-ctx.Done():
		return listing{problems: []error{ctx.Err()}}
	case shared := <-r.listing.DoChan(key, func() (any, error) {
		fresh := r.fetchListing(def, token)
		r.listings.put(key, fresh)
		return fresh, nil
	}):
		return shared.Val.(listing)
	}
}

// fetchListing serves every turn that waits for it, so no turn's context ends it.
func (r *Runner) fetchListing(def Definition, token string) (l listing) {
	l.expires = time.Now().Add(listTimeout + failureLife)
	defer func() { // a panic here would be out of any caller's reach
		if recover() != nil {
			l.actions = nil
			l.problems = []error{errors.New("its list of actions is malformed")}
		}
	}()
	ctx, cancel := context.WithTimeout(r.closed, min(def.Timeout.Or(listTimeout), listTimeout))
	defer cancel()
	hidden := secretsOf(def, token)
	var offered []*mcp.Tool
	conn, err := r.connect(ctx, def, def.Trusted, token)
	if err == nil {
		defer r.disconnect(conn)
		offered, err = conn.tools(ctx)
	}
	if err != nil {
		return listing{problems: []error{fmt.Errorf("its actions could not be listed: %s", hidden.explain(err))}, expires: time.Now().Add(failureLife)}
	}
	l.expires = time.Now().Add(listingLife)
	seen := map[string]bool{}
	size := 0
	for _, t := range offered {
		a := action{hidden.text(t.Name), clip(hidden.text(t.Description), maxDescription), objectSchema(hidden.output(jsonx.Must(t.InputSchema)))}
		size += len(a.name) + len(a.description) + len(a.parameters)
		if size > maxListedBytes {
			l.problems = append(l.problems, fmt.Errorf("its actions after the first %d KiB are left out", maxListedBytes>>10))
			break
		}
		if _, err := compile(a.parameters); err != nil {
			l.problems = append(l.problems, fmt.Errorf("action %s is left out: %w", clip(a.name, maxName), err))
		} else if !seen[a.name] {
			l.actions = append(l.actions, a)
			seen[a.name] = true
		}
	}
	return l
}

func (conn *connection) tools(ctx context.Context) (all []*mcp.Tool, err error) {
	cursor := ""
	for range maxListPages {
		page, err := conn.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		all = append(all, page.Tools...)
		cursor = page.NextCursor
		if cursor == "" || len(all) > maxTools {
			break
		}
	}
	return all, nil
}
