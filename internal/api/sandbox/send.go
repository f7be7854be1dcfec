package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// recheckInterval is how long a revoked key may go on waiting for a turn.
const recheckInterval = 2 * time.Second

// An Event is something other than a message that happens in a chat.
type Event string

const (
	chatStarted Event = "chat_started"
	waitSkipped Event = "wait_skipped"
)

// Events lists them all.
var Events = []Event{chatStarted, "invite_accepted", "invite_ignored", "no_response", waitSkipped}

// An Input is what the lead does.
type Input struct {
	Message string `json:"message,omitempty" jsonschema:"What the lead says. Give this or event."`
	Event   Event  `json:"event,omitempty" jsonschema:"What happens in place of a message. wait_skipped fires the running timer now."`
}

// check reports a fault under prefix, which is empty or ends in a dot.
func (in Input) check(prefix string) error {
	switch {
	case (strings.TrimSpace(in.Message) == "") == (in.Event == ""):
		return fault.At(prefix+"message", "give either message or event")
	case in.Event != "" && !slices.Contains(Events, in.Event):
		return fault.At(prefix+"event", "%.80q is not one of %v", in.Event, Events)
	}
	return nil
}

// trigger is the name under which the same thing happens in a live session.
func (e Event) trigger() string {
	switch e {
	case chatStarted:
		return session.TriggerStart
	case waitSkipped:
		return session.TriggerTimer
	}
	return string(e)
}

// A SendRequest is one input to a chat.
type SendRequest struct {
	SessionID string `json:"session_id"`
	Input
	TimeoutMs int `json:"timeout_ms,omitempty" jsonschema:"How long to wait for the turn: 120000 by default, 600000 at most. Past it the status is running."`
}

// Patience returns how long to wait for a turn, given a caller's milliseconds or 0.
func Patience(path string, ms int) (time.Duration, error) {
	const usual, most = 120_000, 600_000
	switch {
	case ms < 0 || ms > most:
		return 0, fault.At(path, "must be from 1 to %d", most)
	case ms == 0:
		ms = usual
	}
	return time.Duration(ms) * time.Millisecond, nil
}

// Send gives the chat an input, waits for the turn that answers it, and reports
// all that has happened since the last report.
func (s *Service) Send(ctx context.Context, caller *access.Caller, r SendRequest) (*Report, error) {
	patience, err := Patience("timeout_ms", r.TimeoutMs)
	if err != nil {
		return nil, err
	}
	if err := r.check(""); err != nil {
		return nil, err
	}
	c, err := s.resume(ctx, caller, r.SessionID)
	if err != nil {
		return nil, err
	}
	report, err := s.send(ctx, caller, c, r.Input, patience)
	if fault.Is(err, fault.NotFound) || errors.Is(err, stream.ErrErased) { // its session or its agent is gone
		_, _ = s.End(ctx, caller, EndRequest{c.Session}) // else it expires
		return nil, errEnded()
	}
	return report, err
}

func (s *Service) send(ctx context.Context, caller *access.Caller, c chat, in Input, patience time.Duration) (*Report, error) {
	caller, a, err := s.Guard.Recheck(ctx, caller, c.Agent)
	if err != nil {
		return nil, err
	}
	woken := make(chan struct{}, 1)
	follower := s.Sessions.Log.Follow(c.Key, func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	})
	defer follower.Close()
	current, err := s.Sessions.Load(ctx, c.Key)
	if err != nil {
		return nil, err
	}
	rights, err := caller.RightsIn(a, current)
	if err != nil {
		return nil, err
	}
	if in.Event == waitSkipped && !current.TimerRuns() {
		return nil, fault.New(fault.Conflict, "no timer is running, so there is no wait to skip; send wait_skipped only while can_skip_wait is true")
	}
	receipt, err := s.Engine.Submit(ctx, current, turn.Input{
		Agent: a, Sender: caller.Sender(c.Key), Message: session.UserMessage{Text: in.Message}, Trigger: in.Event.trigger(),
	})
	var refusal *fault.Error
	switch {
	case fault.Is(err, fault.RateLimited):
		refusal = fault.From(err)
	case err != nil:
		return nil, err
	default:
		follower.Start(receipt.Session.Head, receipt.Session.Seq)
		recheck := func() error {
			_, _, err := s.Guard.Recheck(ctx, caller, c.Agent)
			return err
		}
		if err := awaitRest(ctx, follower, woken, receipt.Session.State, patience, recheck); err != nil {
			return nil, err
		}
	}
	current, err = s.Sessions.Load(ctx, c.Key)
	if err != nil {
		return nil, err
	}
	report, err := newReport(ctx, c, current, rights.View, refusal)
	if err != nil {
		return nil, err
	}
	_, err = s.DB.Exec(ctx, `UPDATE sandboxes SET reported = $2 WHERE session = $1 AND reported < $2`, c.Session, current.Seq)
	return report, err
}

func busy(s *session.State) bool { return s.Turn.ID != "" || s.OwesAnswer() }

// awaitRest returns once no turn runs or is owed, or after patience, or
// when recheck fails.
func awaitRest(ctx context.Context, follower *stream.Follower, woken <-chan struct{}, state session.State, patience time.Duration, recheck func() error) error {
	timeout := time.After(patience)
	due := time.Tick(recheckInterval)
	for busy(&state) {
		events, frame, err := follower.Next(ctx)
		if err != nil {
			return err
		}
		for _, event := range events {
			entry, err := session.Decode(event)
			if err != nil {
				return err
			}
			state.Apply(entry)
		}
		if len(events) > 0 || frame != nil {
			continue
		}
		select {
		case <-woken:
		case <-due:
			if err := recheck(); err != nil {
				return err
			}
		case <-timeout:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
