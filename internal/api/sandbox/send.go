package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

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

// Send gives the chat an input, waits for the turn that answers it, and reports
// all that has happened since the last report.
func (s *Service) Send(ctx context.Context, caller *access.Caller, r SendRequest) (*Report, error) {
	timeout, err := follow.Timeout("timeout_ms", r.TimeoutMs)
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

	report, err := s.send(ctx, caller, c, r.Input, timeout)
	if fault.Is(err, fault.NotFound) || errors.Is(err, stream.ErrErased) { // its session or its agent is gone
		_, _ = s.End(ctx, caller, EndRequest{SessionID: c.Session}) // if this fails, the chat expires
		return nil, errEnded()
	}
	return report, err
}

func (s *Service) send(
	ctx context.Context, caller *access.Caller, c chat, in Input, timeout time.Duration,
) (*Report, error) {
	request := follow.Request{Credentials: access.Credentials{User: caller}, AgentID: c.Agent, SessionID: c.Session}
	follower, err := s.Turns.Open(ctx, request, follow.Client{})
	if err != nil {
		return nil, err
	}
	defer follower.Close()
	if err := in.checkAgainst(follower.Session()); err != nil {
		return nil, err
	}

	var refusal *fault.Error
	err = follower.Submit(ctx, follow.Input{Text: in.Message, Trigger: in.Event.trigger(), KeepChannel: true})
	switch {
	case fault.Is(err, fault.RateLimited):
		refusal = fault.From(err)
	case err != nil:
		return nil, err
	default:
		if err := follower.WaitUntilIdle(ctx, time.Now().Add(timeout)); err != nil {
			return nil, err
		}
	}
	return s.report(ctx, c, follower.View(), refusal)
}

// checkAgainst fails if a chat's session cannot take the input.
func (in Input) checkAgainst(current *session.Session) error {
	if !current.Exists() {
		return session.ErrNotFound()
	}
	if in.Event == waitSkipped && !current.TimerRuns() {
		return fault.New(fault.Conflict,
			"no timer is running, so there is no wait to skip; send wait_skipped only while can_skip_wait is true")
	}
	return nil
}

// report tells what has happened in a chat since its last report, and records that it was told.
func (s *Service) report(ctx context.Context, c chat, view session.View, refusal *fault.Error) (*Report, error) {
	current, err := s.Sessions.Load(ctx, c.Key)
	if err != nil {
		return nil, err
	}
	report, err := newReport(ctx, c, current, view, refusal)
	if err != nil {
		return nil, err
	}
	const markReported = `UPDATE sandboxes SET reported = $2 WHERE session = $1 AND reported < $2`
	_, err = s.DB.Exec(ctx, markReported, c.Session, current.Seq)
	return report, err
}
