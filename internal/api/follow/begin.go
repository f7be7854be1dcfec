package follow

import (
	"context"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/stream"
)

// The methods here finish a command, and give the Encoder its Begin.

// endWithoutTurn answers a request that starts no turn with the history and the state.
func (f *Follower) endWithoutTurn(ctx context.Context, s *session.Session) (err error) {
	f.session = s
	f.state = s.State
	f.window, err = f.readHistory(ctx, s, s.Head.Seq)
	if err != nil {
		return err
	}
	f.encoder.Begin(f.history())
	f.end()
	return nil
}

// followFrom gives the history up to an input, and starts to follow what comes after it.
func (f *Follower) followFrom(ctx context.Context, receipt turn.Receipt) (err error) {
	f.session = receipt.Session
	f.state = receipt.Session.State
	f.inputSeq = receipt.Input.Seq
	f.replays = receipt.Repeated
	f.window, err = f.windowThroughInput(ctx, receipt)
	if err != nil {
		return err
	}
	f.encoder.Begin(f.history())
	f.readLogAfter(f.inputSeq)
	return nil
}

// readLogAfter sets where in the log the source reads on. An unrecorded turn has no log.
func (f *Follower) readLogAfter(seq int64) {
	if log, ok := f.source.(*stream.Follower); ok {
		log.Start(f.session.Head, seq)
	}
}

// windowThroughInput returns the session's latest events, ending with the receipt's input.
func (f *Follower) windowThroughInput(ctx context.Context, receipt turn.Receipt) ([]session.Entry, error) {
	s := receipt.Session
	if receipt.Repeated {
		return f.readHistory(ctx, s, receipt.Input.Seq)
	}
	window, err := s.Window(ctx)
	if err != nil {
		return nil, err
	}
	// The window is shared, so its capacity is cut to make an append copy it.
	kept := len(window) - int(s.Seq-receipt.Input.Seq)
	return window[:kept:kept], nil
}
