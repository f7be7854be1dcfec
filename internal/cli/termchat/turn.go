package termchat

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/uiengine"
)

const (
	// retryFor is long enough for a restart, or for another node to take over a turn.
	retryFor = 30 * time.Second
	// silenceLimit is the longest wait for a frame.
	silenceLimit = 10 * time.Minute
)

var errDisconnected = errors.New("the connection broke before the turn ended")

// An exchange is one request and its reply, over as many sockets as it takes.
type exchange struct {
	*chat
	request   request
	cancelled bool
	notes     []string

	turnID   string
	markdown strings.Builder
	messages []uiengine.Message
}

// turn sends a request and shows the reply. Every attempt has the same mid, so
// the server never takes the message twice.
func (c *chat) turn(ctx context.Context, r request) error {
	r.AgentID = c.Agent
	r.ConvoID = c.Session
	r.Convo.Origin = c.Origin
	r.Action.MID = strings.ToLower(rand.Text())

	x := &exchange{chat: c, request: r}
	err := x.run(ctx)
	c.finishReply(x.turnID, x.messages)
	for _, note := range x.notes {
		c.console.note("%s", note)
	}
	if err == nil && x.cancelled && !c.console.interactive() {
		return ErrInterrupted
	}
	return c.explain(err)
}

// run makes attempts until one ends the turn. A server that cannot be reached
// is waited for only if it has answered before.
func (x *exchange) run(ctx context.Context) error {
	var deadline time.Time
	for pause := firstBackoff; ; pause = min(2*pause, maxBackoff) {
		connected, err := x.attempt(ctx)
		_, refused := errors.AsType[*fault.Error](err)
		stillDown := !connected && !refused && !deadline.IsZero()
		mayRecover := retryable(err) || errors.Is(err, errDisconnected) || stillDown
		if x.cancelled || !mayRecover {
			return err
		}

		if deadline.IsZero() {
			deadline = time.Now().Add(retryFor)
			x.console.status("%v; trying again", err)
		} else if time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-x.Interrupts:
			return ErrInterrupted
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (x *exchange) attempt(ctx context.Context) (connected bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, frames, err := x.server.open(ctx, "interact", x.request)
	if err != nil {
		return false, err
	}

	x.turnID = ""
	x.notes = nil // a new socket starts the reply again
	outcome := errDisconnected
	for {
		select {
		case f := <-frames:
			if f.failure != nil {
				return true, socketResult(outcome, f.failure)
			}
			if err := x.handle(f); err != nil {
				return true, err
			}
			if f.Error != nil {
				outcome = f.Error
			} else if f.Type == "metadata" {
				outcome = nil
			}
		case <-x.Interrupts:
			if x.cancelled {
				return true, ErrInterrupted
			}
			x.cancelled = true
			stop := request{AgentID: x.Agent, ConvoID: x.Session, Prompt: "@cancel:stopped by the user"}
			_ = conn.Write(ctx, websocket.MessageText, jsonx.Must(stop)) // if this fails, so does the next read
		case <-time.After(silenceLimit):
			return true, fmt.Errorf("the server has sent nothing for %v", silenceLimit)
		case <-ctx.Done():
			return true, ctx.Err()
		}
	}
}

// socketResult gives a socket's result, from what its frames said or else from how it closed.
func socketResult(outcome, closed error) error {
	if !errors.Is(outcome, errDisconnected) {
		return outcome
	}
	if errors.Is(closed, errMalformed) {
		return closed
	}
	switch websocket.CloseStatus(closed) {
	case websocket.StatusMessageTooBig:
		return fault.New(fault.TooLarge, "the message is larger than the server takes")
	case websocket.StatusPolicyViolation, websocket.StatusInternalError, websocket.StatusNormalClosure:
		return fmt.Errorf("the server ended the turn early: %w", closed)
	}
	return errDisconnected
}

func (x *exchange) handle(f frame) error {
	x.seq = max(x.seq, f.Metadata.Seq)
	if x.JSON {
		x.console.printFrame(f.raw)
		return nil
	}
	switch {
	case f.Type == "chunk":
		return x.handleChunk(f)
	case f.Type == "sync_chat_history" && x.request.showHistory:
		x.showHistory(f.Turns)
	case f.Action.Type == "request_handoff":
		x.notes = append(x.notes, "A person has been asked to join.")
	case f.Type == "metadata":
		x.noteEnd(f)
	}
	return nil
}

// noteEnd says why a turn's reply is short or missing, if it is.
func (x *exchange) noteEnd(f frame) {
	switch {
	case x.cancelled:
		x.notes = append(x.notes, "Stopped.")
	case f.Metadata.HandledBy == "human":
		x.notes = append(x.notes, "A person has this chat, and will answer in it.")
	case f.Metadata.State == "awaiting_review":
		x.notes = append(x.notes, "Waiting for a person's review. The reply will follow in this session.")
	}
}

func (x *exchange) handleChunk(f frame) error {
	if f.TurnID != x.turnID {
		if x.turnID != "" {
			x.finishReply(x.turnID, x.messages)
		}
		x.turnID = f.TurnID
		x.markdown.Reset()
	}

	if f.UIEngine {
		var snapshot uiengine.TurnProps
		if json.Unmarshal([]byte(f.Chunk), &snapshot) != nil {
			return errMalformed
		}
		x.messages = snapshot.Messages
	} else {
		x.markdown.WriteString(f.Chunk)
		x.messages = []uiengine.Message{{Item: uiengine.TextItem(x.markdown.String())}}
	}
	x.console.draw(x.messages)
	return nil
}

func (x *exchange) showHistory(turns []uiengine.TurnProps) {
	for _, turn := range turns {
		if turn.From == "human" {
			x.console.echo(layOutMessages(turn.Messages, asTyped).text())
			x.buttons = nil
			x.form = nil
			continue
		}
		x.console.draw(turn.Messages)
		x.finishReply("", turn.Messages)
	}
}

// explain makes an error fit to print, and adds what may cure it.
func (c *chat) explain(err error) error {
	e, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}

	hint := ""
	switch {
	case e.Code == fault.ModelError:
		hint = "; run `turnway doctor` with the server's config to find the cause"
	case c.Key == "" && (e.Code == fault.NotFound || e.Code == fault.Unauthorized):
		hint = "; check --agent, and give --key or TURNWAY_KEY for an agent that is not public"
	}
	return fault.New(e.Code, "%s (%s)%s", printable(e.Message), printable(string(e.Code)), hint)
}
