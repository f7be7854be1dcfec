package model

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/turnway/turnway/internal/jsonx"
)

// A dialect is one provider's wire format.
type dialect interface {
	// request returns the body to encode as JSON.
	request(c *Config, req *Request, q quirk) any
	newDecoder(out *output) decoder
}

// A decoder reads the events of one response into an output.
type decoder interface {
	// event takes one event's data, which is valid only during the call.
	event(data []byte) error
	// extra is the provider's state to send back with the reply's calls, or nil.
	extra() any
}

// A chat is a Provider that streams over HTTP.
type chat struct {
	*endpoint
	dialect dialect
	quirks  atomic.Uint32
}

func (c *chat) Stream(ctx context.Context, req *Request, onText func(string)) (Reply, error) {
	quirks := quirk(c.quirks.Load())
	encode := func() ([]byte, error) { return jsonx.Marshal(c.dialect.request(&c.config, req, quirks)) }
	body, err := encode()
	if err != nil {
		return Reply{Model: c.Name()}, c.explain(ctx, err)
	}
	for tries := 0; ; {
		out := &output{onText: onText, lull: lull{begin: req.Lull}, Reply: Reply{Model: c.Name()}}
		err := c.attempt(ctx, body, out)
		if err == nil {
			c.quirks.Or(uint32(quirks & lastingQuirks))
			return out.Reply, nil
		}
		if out.shown {
			return out.Reply, c.explain(ctx, err)
		}
		changed := false
		for q := newQuirk(err, quirks); q != 0 && !changed; q = newQuirk(err, quirks) {
			quirks |= q
			next, _ := encode() // it encoded before
			body, changed = next, !bytes.Equal(next, body)
		}
		if changed {
			continue
		}
		if !pause(ctx, err, tries) {
			return out.Reply, c.explain(ctx, err)
		}
		tries++
	}
}

// attempt sends the request once and reads its response.
func (c *chat) attempt(ctx context.Context, body []byte, out *output) error {
	// The request outlives ctx only to be drained, after the reply has ended.
	wire, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { hangUp(nil) })()
	out.watch = startWatchdog(c.idle, hangUp)

	response, err := c.post(out.lull.watch(wire), body)
	if err == nil {
		events := newEventReader(response)
		out.lull.start()
		err = c.read(ctx, events, out)
		out.lull.end()
		events.release()
		if err == nil && !events.ended {
			out.watch.shorten(drainWait)
			go func() { // only a body read to its end leaves the connection fit for reuse
				_, _ = io.CopyN(io.Discard, response, maxErrorBody)
				_ = response.Close()
				out.watch.stop()
			}()
			return nil
		}
		_ = response.Close()
	}
	if err != nil && errors.Is(context.Cause(wire), errIdle) {
		err = errIdle
	}
	out.watch.stop()
	return err
}

func (c *chat) read(ctx context.Context, events *eventReader, out *output) error {
	decoder := c.dialect.newDecoder(out)
	for !out.done {
		data, err := events.next()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil {
			err = decoder.event(data)
		} else if out.finished {
			break // only the usage is lost
		}
		if err != nil {
			return err
		}
	}
	out.closeCalls()
	if extra := decoder.extra(); extra != nil && len(out.Calls) > 0 {
		out.Extra = wrapExtra(c.Name(), extra)
	}
	return nil
}
