package follow

import (
	"context"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

func (f *Follower) sender() limit.Sender { return f.caller.Sender(f.session.Head.Key) }

// readHistory returns the window through a seq, if the caller may read more and their
// connection has room for it.
func (f *Follower) readHistory(ctx context.Context, s *session.Session, seq int64) ([]session.Entry, error) {
	if seq == 0 {
		return nil, nil
	}
	window, err := f.readWindow(ctx, s, seq, f.backlog.Reserve)
	if !fault.Is(err, fault.Busy) {
		return window, err
	}

	// What was read is dropped, so that connections which wait for room hold no memory.
	f.backlog.Release()
	if err := f.backlog.Await(ctx, session.WindowBytes); err != nil {
		return nil, f.refuse(err)
	}
	return f.readWindow(ctx, s, seq, func(int) error { return nil })
}

// readWindow counts what it reads against the caller, even if reserve stops it.
func (f *Follower) readWindow(ctx context.Context, s *session.Session, seq int64, reserve func(int) error) ([]session.Entry, error) {
	var window []session.Entry
	var err error
	refusal := f.service.History.Read(f.sender(), func() (size int) {
		window, err = s.MeterWindow(ctx, seq, func(bytes int) error {
			size = bytes
			return reserve(bytes)
		})
		return size + len(s.Head.Checkpoint)
	})
	if refusal != nil {
		return nil, f.refuse(refusal)
	}
	return window, err
}

func (f *Follower) refuse(refusal error) error {
	f.service.OnRefusal(refusal)
	return refusal
}

// admitHistory is for a command that stores something before it gives the history. A
// refusal must come before that. The window that it reads stays in the node's cache.
func (f *Follower) admitHistory(ctx context.Context) error {
	_, err := f.readHistory(ctx, f.session, f.session.Head.Seq)
	return err
}

// countReplay counts events that follow an input which an earlier request stored.
func (f *Follower) countReplay(events []*stream.Event) error {
	size := 0
	for _, event := range events {
		if event.Seq <= f.session.Head.Seq {
			size += len(event.Data)
		}
	}
	if size == 0 {
		return nil
	}

	if err := f.service.History.Read(f.sender(), func() int { return size }); err != nil {
		return f.refuse(err)
	}
	if err := f.backlog.Reserve(sizeOf(f.window) + size); err != nil {
		return f.refuse(err)
	}
	return nil
}

// awaitRoom waits a while for room for a frame of about this size. The frame is sent
// even without it, at the cost of a connection that has stalled.
func (f *Follower) awaitRoom(bytes int) {
	_ = f.backlog.Await(context.Background(), bytes)
}

func sizeOf(window []session.Entry) (bytes int) {
	for _, entry := range window {
		bytes += len(entry.Data)
	}
	return bytes
}
