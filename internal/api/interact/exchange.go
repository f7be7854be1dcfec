// Package interact speaks the /interact protocol: one request, and the frames of
// the turn that answers it.
//
// An exchange follows its turn through the log like any watcher, so it does not
// matter which node runs the turn, or whether it ran long ago.
package interact

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// RequestPatience is how long a socket may stay without its request.
const RequestPatience = 10 * time.Second

// A Service opens exchanges.
type Service struct {
	Guard    *access.Guard
	Engine   *turn.Engine
	Sessions *session.Store
	Agents   *agent.Registry
	// Bucket is this server's region, if it has one.
	Bucket string
}

// Open returns the handler of one socket.
func (s *Service) Open(peer socket.Peer, credentials access.Credentials) api.Handler {
	return &exchange{Service: s, peer: peer, credentials: credentials}
}

type exchange struct {
	*Service
	peer        socket.Peer
	credentials access.Credentials

	// Set by the request.
	caller  *access.Caller
	agent   *agent.Agent
	editor  editorFields
	rights  access.Rights
	session *session.Session
	source  source

	// admitted is set for Recheck, which answers in revoked.
	admitted atomic.Bool
	revoked  atomic.Pointer[fault.Error]

	progress
	chunks chunker
}

// A source yields a turn's events and frames, as a stream.Follower does.
type source interface {
	Next(context.Context) ([]*stream.Event, *stream.Frame, error)
	Close()
}

func (x *exchange) Receive(ctx context.Context, message []byte) {
	handle := x.begin
	if x.session != nil {
		handle = x.interject
	}
	if err := handle(ctx, message); err != nil {
		x.peer.Finish(err)
	}
}

func (x *exchange) Recheck(ctx context.Context, guard *access.Guard) {
	if !x.admitted.Load() {
		return
	}
	caller, a, err := guard.Recheck(ctx, x.caller, x.agent.ID)
	if fault.Is(err, fault.Unavailable) || x.editor.overrides.Whole && fault.Is(err, fault.NotFound) {
		return
	}
	if err == nil && x.rights.Edits {
		err = caller.Require(a, access.Editor)
	}
	if err != nil {
		x.revoked.Store(fault.From(err))
		x.peer.Wake()
	}
}

func (x *exchange) Close() {
	if x.source != nil {
		x.source.Close()
	}
}

func (x *exchange) begin(ctx context.Context, message []byte) error {
	r, err := parse(message)
	if err != nil {
		return err
	}
	if x.Bucket != "" && r.Bucket != "" && r.Bucket != x.Bucket {
		return fault.New(fault.WrongRegion, "this server is in the region %q, not %.100q; connect to that region's server", x.Bucket, r.Bucket)
	}
	if err := x.admit(ctx, r); err != nil {
		return err
	}
	x.chunks = chunker{peer: x.peer, patches: r.Patches}

	if reason, ok := r.command("@cancel"); ok {
		if err := x.cancel(ctx, reason); err != nil {
			return err
		}
		return x.tellState(ctx, x.Engine.AwaitStop(ctx, x.session))
	}
	if nodeID, ok := r.command("@rewind"); ok {
		return x.rewind(ctx, nodeID)
	}
	if r.ReviewDecision != nil {
		return x.decide(ctx, r.ReviewDecision)
	}
	in, says, err := r.input(x.session)
	if err != nil {
		return err
	}
	if !says && x.editor.overrides.ToolTest != nil {
		in.Trigger = session.TriggerToolTest
		says = true
	}
	if !says {
		return x.tellState(ctx, x.session)
	}
	return x.submit(ctx, r, in)
}

// admit finds the caller, the agent and the session, and the caller's rights there.
func (x *exchange) admit(ctx context.Context, r *request) (err error) {
	x.credentials.Token = r.Token
	x.caller, err = x.Guard.Identify(ctx, x.credentials)
	if err != nil {
		return err
	}
	if !x.caller.Visitor() {
		x.editor, err = r.editorFields()
		if err != nil {
			return err
		}
	}
	stored, err := x.findAgent(ctx, r.AgentID)
	if err != nil {
		return err
	}
	key, err := x.caller.SessionKey(x.agent, r.sessionID())
	if err != nil {
		return err
	}
	// Following comes first, so that no event can fall between it and the read.
	x.source = x.Sessions.Log.Follow(key, x.peer.Wake)
	s, err := x.Sessions.Load(ctx, key)
	if err != nil {
		return err
	}
	x.rights = x.caller.RightsInNew(x.agent)
	if s.Exists() {
		x.rights, err = x.caller.RightsIn(x.agent, s)
		if err != nil {
			return err
		}
	}
	if x.editor.first != "" && (!x.rights.Edits || !x.rights.Owns) {
		return fault.New(fault.Forbidden, "%s is only for the agent's editors, in a session of their own; leave it out", x.editor.first)
	}
	if stored != nil && x.editor.first != "" {
		x.agent, err = x.editor.overrides.Apply(x.Agents, stored, stored.Account, x.caller.User)
		if err != nil {
			return err
		}
	}
	if (r.IsTest || r.IsLLMStudio) && !x.caller.Visitor() && s.Kind == session.KindLive {
		return fault.New(fault.InvalidRequest, "this session is live, and cannot become a preview; use a new convoId with isTest")
	}
	x.session = s
	x.admitted.Store(true)
	return nil
}

// findAgent sets x.agent, and returns it unless agentData is the whole definition.
func (x *exchange) findAgent(ctx context.Context, id string) (stored *agent.Agent, err error) {
	o := &x.editor.overrides
	if o.AgentData != nil {
		if _, err := x.Guard.Agents.Get(ctx, id); fault.Is(err, fault.NotFound) {
			o.Whole = true
			x.agent, err = o.Apply(x.Agents, nil, x.caller.Account, x.caller.User)
			if err == nil && x.agent.ID != id {
				err = fault.At("agentData.ID", "must equal agentId, as no agent is stored under that id")
			}
			return nil, err
		}
	}
	x.agent, err = x.Guard.Agent(ctx, x.caller, id, access.Viewer)
	return x.agent, err
}

// interject takes a frame after the request, where only @cancel and ping mean anything.
func (x *exchange) interject(ctx context.Context, message []byte) error {
	var frame struct {
		Type    string `json:"type"`
		Prompt  string `json:"prompt"`
		Literal bool   `json:"literal"`
	}
	if jsonx.Unmarshal(message, &frame) != nil && strings.HasPrefix(string(message), "@cancel") {
		frame.Prompt = string(message)
	}
	reason, cancels := (&request{Prompt: frame.Prompt, Literal: frame.Literal}).command("@cancel")
	switch {
	case cancels && x.editor.unrecorded:
		x.source.Close()
	case cancels:
		return x.cancel(ctx, reason)
	case frame.Type == "ping":
		x.peer.Send(socket.Pong)
	case frame.Prompt != "":
		return fault.New(fault.InvalidRequest, "a socket carries one turn; open another for the next message")
	}
	return nil
}
