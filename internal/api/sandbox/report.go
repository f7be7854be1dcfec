package sandbox

import (
	"context"
	"encoding/json"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/uiengine"
)

// A Status is where a chat stands after an input.
type Status string

const (
	running     Status = "running"
	paused      Status = "paused"
	completed   Status = "completed"
	transferred Status = "transferred"
	failed      Status = "failed"
	blocked     Status = "blocked"
)

// Statuses lists them all.
var Statuses = []Status{running, paused, completed, transferred, failed, blocked}

// What a paused chat waits for.
const (
	forReply = "lead_reply"
	forTimer = "timer"
)

// How far a call reached.
const (
	scopeRead    = "read"    // it ran, and changes nothing
	scopeSandbox = "sandbox" // it was simulated, or it changed the throwaway contact or session
	scopeRemote  = "remote"  // it is a remote agent's own, and may have had real effects
)

// A Report is what has happened in a chat since the last one.
type Report struct {
	SessionID string `json:"session_id"`
	// Turn counts the chat's turns so far.
	Turn          int          `json:"turn"`
	Replies       []string     `json:"replies"`
	Status        Status       `json:"status"`
	WaitingFor    *string      `json:"waiting_for"`
	CanSkipWait   bool         `json:"can_skip_wait"`
	ExecutedNodes []string     `json:"executed_nodes"`
	SideEffects   []SideEffect `json:"side_effects"`
	BlockedReason *string      `json:"blocked_reason"`
	Error         *fault.Error `json:"error"`
	ExpiresAt     time.Time    `json:"expires_at"`
	Usage         usage        `json:"usage"`
	Notes         []string     `json:"notes,omitempty"`
}

// A SideEffect is one call of a tool, or one send on a channel.
type SideEffect struct {
	Tool      string          `json:"tool"`
	Args      json.RawMessage `json:"args"`
	Result    json.RawMessage `json:"result"`
	Status    string          `json:"status"`
	Simulated bool            `json:"simulated"`
	Scope     string          `json:"scope"`
}

type usage struct {
	InputTokens  int  `json:"input_tokens"`
	OutputTokens int  `json:"output_tokens"`
	Simulated    bool `json:"simulated"`
}

// A reporter folds a session's events into a Report.
type reporter struct {
	Report
	view    session.View
	channel string // empty for the web
	calls   map[string]*session.ToolCall
}

// newReport tells of s. refusal is the limit that kept the input out, if one did.
func newReport(ctx context.Context, c chat, s *session.Session, view session.View, refusal *fault.Error) (*Report, error) {
	if !s.Exists() {
		return nil, session.ErrNotFound()
	}
	r := &reporter{
		view:    view,
		channel: s.Origin,
		calls:   map[string]*session.ToolCall{},
		Report: Report{
			SessionID:     c.Session,
			ExpiresAt:     c.expiresAt,
			Usage:         usage{Simulated: true},
			Replies:       []string{},
			ExecutedNodes: []string{},
			SideEffects:   []SideEffect{},
		},
	}
	for seq := int64(0); seq < s.Seq; {
		entries, err := s.Read(ctx, seq, int(min(s.Seq-seq, 1000)))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			r.take(e, e.Seq > c.reported)
			seq = e.Seq
		}
	}

	if refusal != nil {
		r.BlockedReason = &refusal.Message
		r.Error = nil
	}
	r.conclude(&s.State)
	return &r.Report, nil
}

func (r *reporter) take(e session.Entry, isNew bool) {
	switch p := e.Payload.(type) {
	case *session.ToolCall:
		r.calls[p.CallID] = p
	case *session.TurnStarted:
		r.BlockedReason = nil
		r.Error = nil
		if p.Attempt == 1 {
			r.Turn++
		}
	}

	if !isNew {
		return
	}
	switch p := e.Payload.(type) {
	case *session.ToolResult:
		r.addCall(r.calls[p.CallID], p)
	case *session.AgentMessage:
		r.addTurn(p.Report)
		for _, message := range p.Props().Messages {
			r.addReply(prompt.Markdown([]uiengine.Item{message.Item}))
		}
	case *session.HumanMessage:
		r.addReply(p.Text)
	case *session.TurnEnded:
		r.addTurn(p.Report)
		if p.Outcome == session.OutcomeBlocked {
			r.BlockedReason = &p.Reason
		}
	case *session.Failure:
		if p.Code == fault.RateLimited {
			r.BlockedReason = &p.Message
		} else {
			r.Error = r.view.Explain(p)
		}
	}
}

func (r *reporter) addTurn(turn session.Report) {
	r.ExecutedNodes = append(r.ExecutedNodes, turn.Nodes...)
	r.Usage.InputTokens += turn.InputTokens
	r.Usage.OutputTokens += turn.OutputTokens
	if r.view == session.EditorView {
		r.Notes = append(r.Notes, turn.Notes...)
	}
}

func (r *reporter) addCall(call *session.ToolCall, result *session.ToolResult) {
	scope := scopeRead
	switch {
	case call.Remote:
		scope = scopeRemote
	case result.Simulated || call.Write || call.Tool == tools.RequestHandoff:
		scope = scopeSandbox
	}
	r.SideEffects = append(r.SideEffects, SideEffect{
		Tool:      call.Tool,
		Args:      call.Args,
		Result:    result.Output,
		Status:    result.Status,
		Simulated: result.Simulated,
		Scope:     scope,
	})
}

func (r *reporter) addReply(text string) {
	r.Replies = append(r.Replies, text)
	if r.channel != "" {
		args := jsonx.Must(map[string]string{"channel": r.channel, "text": text})
		r.SideEffects = append(r.SideEffects, SideEffect{
			Tool:      "channel_send",
			Args:      args,
			Result:    []byte(`{"simulated":true}`),
			Status:    tools.StatusOK,
			Simulated: true,
			Scope:     scopeSandbox,
		})
	}
}

func (r *reporter) conclude(s *session.State) {
	r.CanSkipWait = s.TimerRuns()
	switch {
	case r.BlockedReason != nil:
		r.Status = blocked
	case s.Turn.ID != "" || s.OwesAnswer():
		r.Status = running
	case r.Error != nil:
		r.Status = failed
	case s.Handoff != nil || s.TakenBy != "":
		r.Status = transferred
	case s.Ended == session.StateCompleted:
		r.Status = completed
	case r.CanSkipWait:
		r.Status = paused
		r.WaitingFor = new(forTimer)
	default:
		r.Status = paused
		r.WaitingFor = new(forReply)
	}
}
