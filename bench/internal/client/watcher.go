package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/peer"
)

// A Watcher is a socket subscribed to one session. It closes when its context ends.
type Watcher struct {
	Session string

	socket     *socket
	centrifuge bool
	// batch is the rest of a message in which Centrifuge joined several.
	batch []byte
}

// Watch subscribes on /watch.
func Watch(ctx context.Context, address, session string) (*Watcher, error) {
	s, err := dial(ctx, "ws://"+address+"/watch")
	if err != nil {
		return nil, err
	}
	w := &Watcher{Session: session, socket: s}
	return w, w.ask(`"subscribed"`, `{"type":"subscribe","agentId":%q,"sessionId":%q}`, Agent, session)
}

// WatchCentrifuge subscribes in Centrifuge's JSON protocol.
func WatchCentrifuge(ctx context.Context, address, session string) (*Watcher, error) {
	s, err := dial(ctx, "ws://"+address+"/connection/websocket")
	if err != nil {
		return nil, err
	}
	w := &Watcher{Session: session, socket: s, centrifuge: true}
	if err := w.ask(`"connect"`, `{"id":1,"connect":{"token":%q}}`, peer.Key); err != nil {
		return nil, err
	}
	return w, w.ask(`"subscribe"`, `{"id":2,"subscribe":{"channel":%q}}`, session)
}

func (w *Watcher) ask(want, format string, args ...any) error {
	if err := w.socket.send(format, args...); err != nil {
		return err
	}
	answer, err := w.Next()
	if err == nil && !bytes.Contains(answer, []byte(want)) {
		err = fmt.Errorf("subscribing to %s: %.300s", w.Session, answer)
	}
	return err
}

// Next returns the next delivery, valid until the next call.
func (w *Watcher) Next() (delivery []byte, err error) {
	for {
		if len(w.batch) == 0 {
			w.batch, err = w.socket.read()
			if err != nil {
				return nil, fmt.Errorf("watching %s: %w", w.Session, err)
			}
		}
		delivery, w.batch, _ = bytes.Cut(w.batch, []byte("\n"))
		switch {
		case isType(delivery, "error"):
			return nil, fmt.Errorf("watching %s: %.300s", w.Session, delivery)
		case !w.centrifuge || string(delivery) != "{}":
			return delivery, nil
		}
		if err := w.socket.send("{}"); err != nil { // the answer to a ping
			return nil, err
		}
	}
}

// IsFinal reports whether a delivery is the stored event of a finished message.
func IsFinal(delivery []byte) bool {
	return bytes.Contains(delivery[:min(len(delivery), 256)], []byte(`"agent_message"`))
}

// CheckFinal says how a final delivery differs from this session's reply, if it does.
func (w *Watcher) CheckFinal(delivery []byte, want *mock.Reply) error {
	if w.centrifuge {
		var envelope struct {
			Push struct {
				Pub struct{ Data json.RawMessage }
			}
		}
		if err := json.Unmarshal(delivery, &envelope); err != nil {
			return err
		}
		delivery = envelope.Push.Pub.Data
	}
	var frame struct {
		SessionID string
		Event     struct {
			Data struct{ Turn json.RawMessage }
		}
	}
	if err := json.Unmarshal(delivery, &frame); err != nil {
		return err
	}
	if frame.SessionID != w.Session {
		return fmt.Errorf("a watcher of %s got the message of %q", w.Session, frame.SessionID)
	}
	return want.Check(frame.Event.Data.Turn)
}
