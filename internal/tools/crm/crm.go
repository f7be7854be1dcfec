// Package crm keeps contacts, opportunities and meetings, and runs the native
// actions on them.
//
// One table of actions serves agents' tools, flows and MCP. Every record
// belongs to an account, and sandbox chats and real work never share a contact.
package crm

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/db"
)

// Agents finds an agent of any account, or returns fault.NotFound.
type Agents interface {
	Get(ctx context.Context, id string) (*agent.Agent, error)
}

// Sessions orders writes with the erasure of sessions. A *stream.Log is one.
type Sessions interface {
	// Keep makes an erasure of the session wait until tx ends, or fails with stream.ErrErased.
	Keep(ctx context.Context, tx *sql.Tx, headID int64) error
}

// Options are a Service's parts.
type Options struct {
	DB       *db.DB
	Sessions Sessions
	Config   Config
	Agents   Agents
	// Knowledge may be nil if no agent has any.
	Knowledge Knowledge
}

// A Service runs the actions. It is safe for concurrent use.
type Service struct {
	Options
	sellers []*seller
	actions []Action
	now     func() time.Time
}

// New returns a Service, or the fault in o.Config.
func New(o Options) (*Service, error) {
	if err := o.Config.Validate(); err != nil {
		return nil, err
	}
	s := &Service{Options: o, now: time.Now}
	for _, configured := range o.Config.Sellers {
		parsed, err := configured.parse("")
		if err != nil {
			return nil, err
		}
		s.sellers = append(s.sellers, parsed)
	}
	s.actions = buildActions(o.Config.stages())
	return s, nil
}

// ForChecking returns a Service without a database. It describes the actions, and cannot run them.
func ForChecking() *Service { return &Service{actions: buildActions(Config{}.stages())} }

// newID returns an unguessable id that sorts by its time of creation.
func (s *Service) newID(prefix string) string {
	return fmt.Sprintf("%s_%011x%s", prefix, s.now().UnixMilli(), strings.ToLower(rand.Text()[:14]))
}

func (s *Service) timestamp() time.Time { return s.now().UTC().Truncate(time.Second) }
