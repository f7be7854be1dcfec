// Package follow is the one way in which a protocol starts a turn and follows it.
//
// A protocol reads its own request, and then:
//
//  1. calls Service.Open with an Encoder, which admits the caller to a session;
//  2. gives the Follower one command: Submit, Decide, Resume, Cancel or Rewind;
//  3. calls Pull each time it is woken, or Wait if it can block;
//  4. calls Close.
//
// Access checks, limits, markings and the repeat of a known mid all happen here or
// in the turn. An Encoder is given only sanitized output, and only what its caller
// may see, so it has no rule to remember.
//
// A Follower reads the turn from the session's log like any watcher. So it does not
// matter which node runs the turn, or whether it ran long ago.
package follow

import (
	"context"
	"sync/atomic"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// A Service opens Followers. Fill in every field.
type Service struct {
	Guard    *access.Guard
	Engine   *turn.Engine
	Sessions *session.Store
	Agents   *agent.Registry
	History  *limit.History
	// OnRefusal is told of each reader whom a limit turns away.
	OnRefusal func(error)
}

// A Request says who is asking, and in which session.
type Request struct {
	Credentials access.Credentials
	AgentID     string
	// SessionID is the session as the client names it. It need not exist yet.
	SessionID string
	// Preview makes a new session one whose writes are checked and skipped. It is
	// ignored for a visitor.
	Preview bool
	// Editor holds the request's fields for editors. It may be nil.
	Editor EditorFields
}

// A Client is where a Follower sends what it reads.
type Client struct {
	// Encoder may be nil, for a client that only waits.
	Encoder Encoder
	// Delivery is how the Encoder is given the reply.
	Delivery Delivery
	// Wake is called whenever Pull may have more to give. It must not block. It is nil
	// for a client that calls Wait in place of Pull.
	Wake func()
	// Backlog is where the Follower takes room for large frames. It is nil for a client
	// that writes none while it follows.
	Backlog socket.Hold
}

// A Delivery is a way to give an Encoder a reply.
type Delivery int

// The deliveries.
const (
	// Replacing gives a turn of UI messages as Snapshots, and a plain one as Texts.
	Replacing Delivery = iota
	// Appending is for a protocol that cannot take anything back. It gives no Snapshot. Each
	// text is a TextStart, Texts and a TextEnd, and any other message is a UIMessage. Every
	// ToolResult and Review follows its ToolCall. If the stored reply does not begin with what
	// was given, the request fails.
	Appending
	// Stored is Appending, but gives nothing of the reply until it is stored.
	Stored
)

// A Follower is one caller's request in one session. Recheck may run at any time;
// no two of its other methods may run at once.
type Follower struct {
	service  *Service
	encoder  Encoder
	delivery Delivery
	wake     func()
	backlog  socket.Hold
	// woken is where Wait learns of news. It is nil if the client gave its own Wake.
	woken chan struct{}

	// Open sets these, and they do not change afterwards.
	caller      *access.Caller
	agent       *agent.Agent
	rights      access.Rights
	preview     bool
	traceParent string
	editor      EditorOptions

	// session is as Open read it, or as the command left it.
	session *session.Session
	// source is the session's log, or else an unrecorded turn.
	source source
	// revoked is set once Recheck finds that the caller has lost their rights.
	revoked atomic.Pointer[fault.Error]

	progress
}

// A source yields a turn's events and live frames, as a stream.Follower does.
type source interface {
	Next(context.Context) ([]*stream.Event, *stream.Frame, error)
	Close()
}

// Open admits a caller to a session, and stores nothing. The Follower must be closed.
func (s *Service) Open(ctx context.Context, r Request, client Client) (*Follower, error) {
	f := &Follower{
		service:     s,
		encoder:     client.Encoder,
		delivery:    client.Delivery,
		wake:        client.Wake,
		backlog:     client.Backlog,
		traceParent: r.Credentials.TraceParent,
	}
	if f.encoder == nil {
		f.encoder = NopEncoder{}
	}
	if f.backlog == nil {
		f.backlog = socket.Unlimited{}
	}
	if f.wake == nil {
		f.woken = make(chan struct{}, 1)
		f.wake = f.wakeWaiter
	}

	if err := f.CloseOnFailure(func() error { return f.admit(ctx, r) }); err != nil {
		return nil, err
	}
	return f, nil
}

// CloseOnFailure runs step, and closes the Follower if that returns an error or panics.
func (f *Follower) CloseOnFailure(step func() error) error {
	succeeded := false
	defer func() {
		if !succeeded {
			f.Close()
		}
	}()
	err := step()
	succeeded = err == nil
	return err
}

// Session returns the session as Open read it, or as the command left it. It holds
// more than the caller may see, which View tells.
func (f *Follower) Session() *session.Session { return f.session }

// View is how much of the session the caller may see.
func (f *Follower) View() session.View { return f.rights.View }

// Close stops following. A stored turn goes on; an unrecorded one is cancelled.
func (f *Follower) Close() {
	if f.source != nil {
		f.source.Close()
	}
}
