package main

import (
	"bytes"
	"time"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/peer"
	"github.com/turnway/turnway/bench/internal/report"
)

// tapes are frames recorded from the Turnway being measured, so that the peers
// send the same bytes. Each is recorded when it is first needed.
type tapes struct {
	turns   map[*mock.Reply]*peer.Tape
	watched *watchTape
}

// A watchTape is what a watcher of session got.
type watchTape struct {
	session string
	// lines holds a frame for each piece of watchedReply, the last being its stored event.
	lines [][]byte
	// event is a person's message that holds mock.Mark(0).
	event []byte
}

// record runs do on a Turnway of its own.
func (t *trial) record(do func(*trial) error) error {
	_, err := t.try(t.ctx, "", turnway, func(t *trial) (report.Sample, error) {
		if err := t.startSingle(nil); err != nil {
			return nil, err
		}
		return nil, do(t)
	})
	return err
}

func (t *trial) turnTape(reply *mock.Reply) (*peer.Tape, error) {
	if tape := t.tapes.turns[reply]; tape != nil {
		return tape, nil
	}
	tape := &peer.Tape{Tokens: len(reply.Pieces), FirstVisible: reply.FirstVisible}
	err := t.record(func(t *trial) error {
		_, err := t.play(client.Turn{Want: reply, Tape: tape}, tokenGap)
		return err
	})
	if err == nil {
		t.tapes.turns[reply] = tape
	}
	return tape, err
}

func (t *trial) watchTape() (*watchTape, error) {
	if t.tapes.watched == nil {
		tape := &watchTape{}
		if err := t.record(tape.record); err != nil {
			return nil, err
		}
		t.tapes.watched = tape
	}
	return t.tapes.watched, nil
}

func (tape *watchTape) record(t *trial) error {
	sessions, err := t.openSessions(1)
	if err != nil {
		return err
	}
	tape.session = sessions[0]
	w, err := t.watch(tape.session)
	if err != nil {
		return err
	}

	// Each piece waits for the frame of the one before, so that no two share a frame.
	seen := make(chan struct{}, len(watchedReply.Pieces))
	seen <- struct{}{}
	script := &mock.Script{Pieces: watchedReply.Pieces, Wait: func(int) {
		_ = t.await(seen)
		time.Sleep(tokenGap)
	}}
	if err := t.startReply(tape.session, script); err != nil {
		return err
	}

	for len(tape.lines) < len(watchedReply.Pieces) {
		frame, err := w.Next()
		if err != nil {
			return err
		}
		mark, ok := mock.LastMark(frame)
		isNext := ok && mark == len(tape.lines)
		if isNext || client.IsFinal(frame) {
			tape.lines = append(tape.lines, append(bytes.Clone(frame), '\n'))
			seen <- struct{}{}
		}
	}

	if err := t.takeOver(tape.session); err != nil {
		return err
	}
	err = t.say(tape.session, 0)
	for err == nil && !bytes.Contains(tape.event, []byte(mock.Mark(0))) {
		tape.event, err = w.Next()
	}
	return err
}

// rename returns a recorded frame as it would be in another session.
func (tape *watchTape) rename(frame []byte, session string) []byte {
	return bytes.Replace(frame, []byte(tape.session), []byte(session), 1)
}
