package follow

import (
	"context"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
)

// EditorFields are the fields of a request that only the agent's editors may send.
type EditorFields interface {
	// EditorOptions decodes them, and returns nil if the request sets none. It is not
	// called for a visitor, whose fields are ignored even if they are malformed.
	EditorOptions() (*EditorOptions, error)
}

// EditorOptions change how a turn runs. Only an editor may give them, and only in a
// session of their own.
type EditorOptions struct {
	// Field names one field that the request sets, for the refusal of a caller who may not.
	Field     string
	Overrides turn.Overrides
	// Seed, unless nil, returns the set-up of a new session with this agent.
	Seed func(*agent.Agent, *agent.Registry) (*turn.Seed, error)
	// Unrecorded stores nothing of the turn.
	Unrecorded bool
}

// admit finds the caller, the agent and the session, and the caller's rights there.
func (f *Follower) admit(ctx context.Context, r Request) (err error) {
	f.caller, err = f.service.Guard.Identify(ctx, r.Credentials)
	if err != nil {
		return err
	}
	f.preview = r.Preview && !f.caller.Visitor()

	hasEditorOptions, err := f.readEditorOptions(r.Editor)
	if err != nil {
		return err
	}
	f.agent, err = f.findAgent(ctx, r.AgentID)
	if err != nil {
		return err
	}
	if err := f.openSession(ctx, r.SessionID); err != nil {
		return err
	}
	if hasEditorOptions {
		if err := f.applyEditorOptions(); err != nil {
			return err
		}
	}

	if f.preview && f.session.Kind == session.KindLive {
		return fault.New(fault.InvalidRequest,
			"this session is live, and cannot become a preview; use a new convoId with isTest")
	}
	return nil
}

func (f *Follower) readEditorOptions(fields EditorFields) (found bool, err error) {
	if fields == nil || f.caller.Visitor() {
		return false, nil
	}
	options, err := fields.EditorOptions()
	if err != nil || options == nil {
		return false, err
	}
	f.editor = *options
	return true, nil
}

// findAgent returns the stored agent. If none has this id, a user's agentData may
// be the whole definition of a draft.
func (f *Follower) findAgent(ctx context.Context, id string) (*agent.Agent, error) {
	if f.editor.Overrides.AgentData != nil {
		_, err := f.service.Agents.Get(ctx, id)
		if fault.Is(err, fault.NotFound) {
			return f.draftAgent(id)
		}
	}
	return f.service.Guard.Agent(ctx, f.caller, id, access.Viewer)
}

func (f *Follower) draftAgent(id string) (*agent.Agent, error) {
	f.editor.Overrides.Whole = true
	draft, err := f.editor.Overrides.Apply(f.service.Agents, nil, f.caller.Account, f.caller.User)
	if err != nil {
		return nil, err
	}
	if draft.ID != id {
		return nil, fault.At("agentData.ID", "must equal agentId, as no agent is stored under that id")
	}
	return draft, nil
}

// isDraft reports whether the request gave the whole agent, with none stored under its id.
func (f *Follower) isDraft() bool { return f.editor.Overrides.Whole }

// openSession subscribes to the session, reads it, and finds the caller's rights in it.
func (f *Follower) openSession(ctx context.Context, id string) error {
	key, err := f.caller.SessionKey(f.agent, id)
	if err != nil {
		return err
	}

	// Subscribing comes first, so that no event can fall between it and the read.
	f.source = f.service.Sessions.Log.Follow(key, f.wake)
	f.session, err = f.service.Sessions.Load(ctx, key)
	if err != nil {
		return err
	}

	if !f.session.Exists() {
		f.rights = f.caller.RightsInNew(f.agent)
		return nil
	}
	f.rights, err = f.caller.RightsIn(f.agent, f.session)
	return err
}

// applyEditorOptions checks that the caller may give them, and lays them over the stored agent.
func (f *Follower) applyEditorOptions() (err error) {
	if !f.rights.Edits || !f.rights.Owns {
		return fault.New(fault.Forbidden,
			"%s is only for the agent's editors, in a session of their own; leave it out", f.editor.Field)
	}
	if f.isDraft() {
		return nil
	}
	f.agent, err = f.editor.Overrides.Apply(f.service.Agents, f.agent, f.agent.Account, f.caller.User)
	return err
}

// Recheck makes the next Pull fail if the caller has lost their key, the agent, or
// their role as its editor. A client that does not use Wait must call it at intervals.
func (f *Follower) Recheck(ctx context.Context, guard *access.Guard) {
	caller, current, err := guard.Recheck(ctx, f.caller, f.agent.ID)
	switch {
	case fault.Is(err, fault.Unavailable):
		return // while the database is down, no right can be withdrawn
	case fault.Is(err, fault.NotFound) && f.isDraft():
		return
	case err == nil && f.rights.Edits:
		err = caller.Require(current, access.Editor)
	}
	if err != nil {
		f.revoked.Store(fault.From(err))
		f.wake()
	}
}
