package turn

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/sanitize"
)

const (
	awaitStopTimeout  = 3 * time.Second
	awaitStopInterval = 15 * time.Millisecond
)

// Cancel stops the session's turn, on whichever node it runs, and closes its reviews.
// by is empty for a visitor.
func (e *Engine) Cancel(ctx context.Context, base *session.Session, reason, by string) (Receipt, error) {
	var receipt Receipt
	s, err := e.Update(ctx, base, func(tx *session.Tx) (err error) {
		receipt.Repeated = tx.Ended == session.Cancelled
		if receipt.Repeated {
			receipt.Input, err = tx.Base.Entry(ctx, tx.CancelledAt)
			return err
		}
		tx.Add(&session.Cancel{Reason: clipReason(reason), By: by})
		receipt.Input = tx.Last()
		for _, call := range tx.Calls {
			// The turn itself stores the result of a write that it has sent.
			if !call.Started {
				addResult(tx, call, tools.Failure(tools.StatusCancelled, "the user cancelled before this call finished"))
			}
		}
		return nil
	})
	receipt.Session = s
	return receipt, err
}

// clipReason bounds the length of a reason that a user or a model wrote.
func clipReason(reason string) string { return fmt.Sprintf("%.500s", reason) }

// AwaitStop waits until a turn that was told to stop has stored what it had said, and
// returns the session. If that takes too long, it returns the session as it is.
func (e *Engine) AwaitStop(ctx context.Context, s *session.Session) *session.Session {
	began := time.Now()
	for {
		current, err := e.sessions.Load(ctx, s.Head.Key)
		if err != nil || current.Head.ID != s.Head.ID {
			return s
		}
		s = current
		if s.Turn.Stop == "" || time.Since(began) > awaitStopTimeout {
			return s
		}
		time.Sleep(awaitStopInterval)
	}
}

// Takeover gives the chat to a person. No bot output follows it.
func (e *Engine) Takeover(ctx context.Context, base *session.Session, by string) (*session.Session, error) {
	return e.Update(ctx, base, func(tx *session.Tx) error {
		if tx.TakenBy != by {
			tx.Add(&session.Takeover{By: by})
		}
		return nil
	})
}

// Handback returns the chat to the bot, which answers what the user has said since the
// person's last reply.
func (e *Engine) Handback(ctx context.Context, base *session.Session, by string) (*session.Session, error) {
	return e.Update(ctx, base, func(tx *session.Tx) error {
		if tx.TakenBy != "" || tx.Handoff != nil {
			tx.Add(&session.Handback{By: by})
		}
		return nil
	})
}

// Reply stores a person's message, which is Markdown and may link anywhere. A repeated
// mid stores nothing.
func (e *Engine) Reply(ctx context.Context, base *session.Session, text, mid, by string) (*session.Session, error) {
	shown, _ := sanitize.Markdown(text, sanitize.Policy{AnyURL: true})
	if strings.TrimSpace(shown) == "" {
		return nil, fault.At("text", "a reply needs some text")
	}
	if len(mid) > maxMIDBytes {
		return nil, fault.At("mid", "has at most %d bytes", maxMIDBytes)
	}
	if mid == "" {
		mid = session.NewID("h")
	}

	tag := session.ReplyTag(mid)
	return e.Update(ctx, base, func(tx *session.Tx) error {
		earlier, err := tx.Base.Find(ctx, tag)
		if err != nil || earlier.Seq != 0 {
			return err
		}
		tx.Add(&session.HumanMessage{Text: text, MID: mid, By: by, Turn: session.PersonTurn(mid, shown, tx.Now)}, tag)
		return nil
	})
}

// Rewind makes a flow go on from a node at the next input.
func (e *Engine) Rewind(ctx context.Context, base *session.Session, a *agent.Agent, nodeID, by string) (*session.Session, error) {
	if flow.Graph(a.Nodes).Node(nodeID) == nil {
		return nil, fault.New(fault.InvalidRequest, "@rewind: the agent's flow has no node %.100q", nodeID)
	}
	return e.Update(ctx, base, func(tx *session.Tx) error {
		if tx.Turn.ID != "" || len(tx.Calls) > 0 {
			return fault.New(fault.Busy, "a turn or a review is in progress; wait for it, or cancel it, before rewinding")
		}
		tx.Add(&session.Rewind{NodeID: nodeID, By: by})
		return nil
	})
}
