package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/peer"
)

// Agent is the id of the one agent.
const Agent = "bench"

// A Turn is one request to /interact.
type Turn struct {
	Session string
	Prompt  string
	Patches bool
	// Want is what the last snapshot and the history must both hold.
	Want *mock.Reply
	// Tape, if set, receives the frames.
	Tape *peer.Tape
}

// An Outcome is what a correct turn put on the wire.
type Outcome struct {
	FirstFrame time.Duration // by mock.Now
	// Frames and FrameBytes count snapshots or patches.
	Frames     int
	FrameBytes int
	// Bytes counts every frame.
	Bytes int
}

// Run plays the turn against the server at address, to the close of its socket.
func (t Turn) Run(ctx context.Context, address string) (Outcome, error) {
	s, err := dial(ctx, "ws://"+address+"/interact")
	if err != nil {
		return Outcome{}, err
	}
	defer s.close()
	if err := s.send(`{"agentId":%q,"convoId":%q,"prompt":%q,"patches":%t}`, Agent, t.Session, t.Prompt, t.Patches); err != nil {
		return Outcome{}, err
	}

	r := receiver{Turn: t}
	for {
		before := s.received
		frame, err := s.read()
		if closed, ok := errors.AsType[wsutil.ClosedError](err); ok && closed.Code == ws.StatusNormalClosure {
			r.Bytes = s.received
			return r.Outcome, r.check()
		}
		if err == nil {
			err = r.take(frame, s.received-before)
		}
		if err != nil {
			return Outcome{}, fmt.Errorf("session %s: %w", t.Session, err)
		}
	}
}

type receiver struct {
	Turn
	Outcome
	acknowledged bool
	chunk        []byte
	snapshot     []byte
	metadata     []byte
}

func isType(frame []byte, kind string) bool {
	rest, ok := bytes.CutPrefix(frame, []byte(`{"type":"`))
	return ok && len(rest) > len(kind) && string(rest[:len(kind)]) == kind && rest[len(kind)] == '"'
}

func (r *receiver) take(frame []byte, wireBytes int) (err error) {
	switch {
	case isType(frame, "sync_chat_history"):
		r.acknowledged = true
		if r.Tape != nil {
			r.Tape.History = bytes.Clone(frame)
		}
		return nil
	case isType(frame, "metadata"):
		r.metadata = bytes.Clone(frame)
		if r.Tape != nil {
			r.Tape.Metadata = r.metadata
		}
		return nil
	case isType(frame, "chunk") && !r.Patches:
		r.chunk = append(r.chunk[:0], frame...)
		if r.Tape != nil {
			r.Tape.Chunks = append(r.Tape.Chunks, bytes.Clone(frame))
		}
	case isType(frame, "patch") && r.Patches:
		r.snapshot, err = applyPatch(r.snapshot, frame)
	default:
		return fmt.Errorf("unexpected frame %.300s", frame)
	}

	if r.Frames == 0 {
		r.FirstFrame = mock.Now()
	}
	r.Frames++
	r.FrameBytes += wireBytes
	return err
}

func applyPatch(previous, frame []byte) ([]byte, error) {
	var p struct {
		Head   int
		Tail   int
		Insert string
	}
	if err := json.Unmarshal(frame, &p); err != nil {
		return nil, err
	}
	if p.Head < 0 || p.Tail < 0 || p.Head+p.Tail > len(previous) {
		return nil, fmt.Errorf("a patch keeps %d and %d bytes of %d", p.Head, p.Tail, len(previous))
	}
	return bytes.Join([][]byte{previous[:p.Head], []byte(p.Insert), previous[len(previous)-p.Tail:]}, nil), nil
}

func (r *receiver) check() error {
	if !r.acknowledged || r.Frames == 0 || r.metadata == nil {
		return errors.New("the socket closed without its history, a snapshot or its metadata")
	}

	if !r.Patches {
		var last struct{ Chunk string }
		if err := json.Unmarshal(r.chunk, &last); err != nil {
			return err
		}
		r.snapshot = []byte(last.Chunk)
	}
	if err := r.Want.Check(r.snapshot); err != nil {
		return fmt.Errorf("last snapshot: %w", err)
	}

	var end struct {
		Metadata struct{ Turns []json.RawMessage }
	}
	if err := json.Unmarshal(r.metadata, &end); err != nil {
		return err
	}
	turns := end.Metadata.Turns
	if len(turns) == 0 {
		return errors.New("the metadata has no turns")
	}
	if err := r.Want.Check(turns[len(turns)-1]); err != nil {
		return fmt.Errorf("history: %w", err)
	}
	return nil
}
