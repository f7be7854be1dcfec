// Package sandbox runs an agent's real flow on a throwaway contact and session,
// by hand or from a script with expectations.
//
// All of a chat is in the database, so any node serves any call. What keeps its
// writes harmless is the session's kind, which tools and actions obey.
package sandbox

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/crm"
	"github.com/turnway/turnway/internal/turn"
)

// The codes that sandbox chats add to fault's.
const (
	NoActiveChannel fault.Code = "NO_ACTIVE_CHANNEL"
	SessionExpired  fault.Code = "SESSION_EXPIRED"
	LimitReached    fault.Code = "LIMIT_REACHED"
)

const webChannel = "web"

// A Service keeps sandbox chats. Its callers check the key's scope.
type Service struct {
	DB       *db.DB
	Guard    *access.Guard
	Turns    *follow.Service
	Engine   *turn.Engine
	Sessions *session.Store
	CRM      *crm.Service
	Logger   *slog.Logger
	// Channels lists, by an agent's `channel`, the agents that answer a configured one.
	Channels map[string][]string
}

// A Lead is the made-up person of a chat.
type Lead struct {
	Name    string   `json:"name,omitempty"`
	Company string   `json:"company,omitempty"`
	Phone   string   `json:"phone,omitempty"`
	Email   string   `json:"email,omitempty"`
	TagIDs  []string `json:"tag_ids,omitempty" jsonschema:"The contact's tags. A tag's id is its name."`
}

// A StartRequest asks for a chat.
type StartRequest struct {
	AgentID string `json:"agent_id"`
	Lead    Lead   `json:"lead_simulation,omitzero" jsonschema:"The throwaway contact."`
}

// Started describes a new chat.
type Started struct {
	SessionID string       `json:"session_id"`
	ContactID string       `json:"contact_id"`
	Agent     agentSummary `json:"agent"`
	Status    string       `json:"status"`
	ExpiresAt time.Time    `json:"expires_at"`
}

type agentSummary struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Channel string `json:"channel"`
}

// Start begins a chat, and runs no turn.
func (s *Service) Start(ctx context.Context, caller *access.Caller, r StartRequest) (*Started, error) {
	a, err := s.Guard.Agent(ctx, caller, r.AgentID, access.Viewer)
	if err != nil {
		return nil, err
	}

	channel := cmp.Or(a.Channel, webChannel)
	if err := s.checkChannel(ctx, a.Account, channel); err != nil {
		return nil, err
	}

	c, err := s.insertChat(ctx, caller, a.ID)
	if err != nil {
		return nil, err
	}

	contactID, err := s.createSession(ctx, caller, a, c, r.Lead)
	if err != nil {
		_, _ = s.End(context.WithoutCancel(ctx), caller, EndRequest{SessionID: c.Session}) // else it expires
		return nil, err
	}
	return &Started{
		SessionID: c.Session,
		ContactID: contactID,
		Agent:     agentSummary{ID: a.ID, Name: cmp.Or(a.Name, a.ID), Channel: channel},
		Status:    stateActive,
		ExpiresAt: c.expiresAt,
	}, nil
}

// checkChannel fails unless the account has a channel of this type.
func (s *Service) checkChannel(ctx context.Context, account, channel string) error {
	if channel == webChannel {
		return nil
	}
	for _, id := range s.Channels[channel] {
		a, err := s.Guard.Agents.Get(ctx, id)
		switch {
		case fault.Is(err, fault.NotFound):
		case err != nil:
			return err
		case a.Account == account:
			return nil
		}
	}
	return fault.New(NoActiveChannel, "the agent is meant for %s, and the account has no such channel; "+
		"add one under channels, or set the agent's channel to web", channel).
		With("channel_type", channel)
}

// createSession makes a chat's contact and session.
func (s *Service) createSession(
	ctx context.Context, caller *access.Caller, a *agent.Agent, c chat, lead Lead,
) (contactID string, err error) {
	contact, err := s.CRM.NewSandboxContact(ctx, tools.Scope{
		Account:   c.Account,
		AgentID:   c.Agent,
		SessionID: c.Session,
	},
		crm.Lead{Name: lead.Name, Company: lead.Company, Phone: lead.Phone, Email: lead.Email, Tags: lead.TagIDs})
	if err != nil {
		return "", err
	}

	created := &session.Created{
		Owner:     caller.User,
		Kind:      session.KindSandbox,
		Markings:  a.Markings,
		ContactID: contact.ID,
		Inputs:    map[string]any{},
	}
	if a.Channel != webChannel {
		created.Origin = a.Channel
	}

	inputs := map[string]string{"userName": contact.Name, "userPhone": contact.Phone, "userEmail": contact.Email}
	for name, value := range inputs {
		if value != "" {
			created.Inputs[name] = value
		}
	}

	base, err := s.Sessions.Load(ctx, c.Key)
	if err == nil {
		_, err = s.Engine.Create(ctx, base, turn.Start{Created: created})
	}
	return contact.ID, err
}

// An EndRequest names the chat to discard.
type EndRequest struct {
	SessionID string `json:"session_id"`
}

// Ended says that a chat is gone.
type Ended struct {
	SessionID    string `json:"session_id"`
	Status       string `json:"status"`
	AlreadyEnded bool   `json:"already_ended"`
}

// End discards a chat with its contact, and stops its turn. It may be repeated.
func (s *Service) End(ctx context.Context, caller *access.Caller, r EndRequest) (*Ended, error) {
	c, err := s.find(ctx, caller, r.SessionID)
	if err != nil {
		return nil, err
	}
	query := `UPDATE sandboxes SET state = 'ended'
		WHERE session = $1 AND state = 'active' AND expires_at > ` + s.DB.Now()
	ended, err := s.DB.Exec(ctx, query, c.Session)
	if err != nil {
		return nil, err
	}
	result := &Ended{SessionID: c.Session, Status: stateEnded, AlreadyEnded: ended == 0}
	return result, s.discardClosed(ctx, "session", c.Session)
}
