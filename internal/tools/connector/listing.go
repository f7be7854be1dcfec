package connector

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

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

const (
	listTimeout = 5 * time.Second
	listingTTL  = time.Minute
	// failureTTL keeps a connector that hangs from delaying every turn.
	failureTTL = 15 * time.Second

	maxDescriptionBytes = 2 << 10
	maxListingBytes     = 512 << 10
)

var notInName = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// A listing is what a connector offers to one credential.
type listing struct {
	actions  []action
	problems []error
	expires  time.Time
}

type action struct {
	name        string
	description string
	parameters  json.RawMessage
}

// Offer implements tools.Backend. It names each action after its connector.
func (c *Client) Offer(ctx context.Context, def tools.Definition, s tools.Scope) ([]tools.Tool, []error) {
	listed := c.list(ctx, def, s)
	offered := make([]tools.Tool, len(listed.actions))
	for i, a := range listed.actions {
		t := tools.NewTool(def, !slices.Contains(def.Read, a.name))
		t.Name = def.Name + "_" + notInName.ReplaceAllString(a.name, "_")
		t.Description = strings.TrimSpace(def.Description + " " + a.description)
		t.Parameters = a.parameters
		t.Action = a.name
		t.OwnerMayConfirm = true // the call uses the owner's own credential
		offered[i] = t
	}
	return offered, listed.problems
}

func (c *Client) list(ctx context.Context, def tools.Definition, s tools.Scope) listing {
	token, err := c.credentials.token(ctx, s, def)
	if err != nil {
		return failedListing(err)
	}
	sum := sha256.Sum256(jsonx.Must([]any{def.URL, def.Headers, def.Trusted, token}))
	key := string(sum[:])
	if cached, ok := c.listings.Get(key); ok && time.Now().Before(cached.expires) {
		return cached
	}

	fetched := c.fetches.DoChan(key, func() (any, error) {
		var fresh listing
		// A panic here would be out of any caller's reach.
		if fault.CatchPanic(func() { fresh = c.fetchListing(def, token) }) != nil {
			fresh = failedListing(errors.New("its list of actions is malformed"))
		}
		c.listings.Put(key, fresh)
		return fresh, nil
	})
	select {
	case <-ctx.Done():
		return failedListing(ctx.Err())
	case shared := <-fetched:
		return shared.Val.(listing)
	}
}

func failedListing(err error) listing {
	return listing{problems: []error{err}, expires: time.Now().Add(failureTTL)}
}

// fetchListing serves every turn that waits for it, so no turn's context ends it.
func (c *Client) fetchListing(def tools.Definition, token string) listing {
	ctx, cancel := context.WithTimeout(c.closed, min(def.Timeout.Or(listTimeout), listTimeout))
	defer cancel()
	secrets := remote.SecretsOf(def, token)

	var listed []*mcp.Tool
	conn, err := c.connect(ctx, def, def.Trusted, token)
	if err == nil {
		defer c.disconnect(conn)
		listed, err = conn.listTools(ctx)
	}
	if err != nil {
		return failedListing(fmt.Errorf("its actions could not be listed: %s", secrets.Explain(err)))
	}
	return newListing(listed, secrets)
}

// newListing keeps the actions that can be offered, and says why the others cannot.
func newListing(listed []*mcp.Tool, secrets remote.Secrets) listing {
	l := listing{expires: time.Now().Add(listingTTL)}
	seen := map[string]bool{}
	size := 0
	for _, t := range listed {
		a := action{
			name:        secrets.Redact(t.Name),
			description: tools.Clip(secrets.Redact(t.Description), maxDescriptionBytes),
			parameters:  tools.ObjectSchema(secrets.Output(jsonx.Must(t.InputSchema))),
		}
		size += len(a.name) + len(a.description) + len(a.parameters)
		if size > maxListingBytes {
			l.problems = append(l.problems, fmt.Errorf("its actions after the first %d KiB are left out", maxListingBytes>>10))
			break
		}
		if err := tools.CheckSchema(a.parameters); err != nil {
			name := tools.Clip(a.name, tools.MaxNameLength)
			l.problems = append(l.problems, fmt.Errorf("action %s is left out: %w", name, err))
			continue
		}
		if !seen[a.name] {
			l.actions = append(l.actions, a)
			seen[a.name] = true
		}
	}
	return l
}
