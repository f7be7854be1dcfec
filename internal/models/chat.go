package models

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// A dialect is one API's wire format. It lays out a request with the given quirks.
type dialect func(c *Config, req *Request, q quirk) wireRequest

// A wireRequest is a body to encode as JSON, which knows how to read its response.
type wireRequest interface {
	newDecoder(out *output) decoder
}

// A decoder reads the events of one response into an output.
type decoder interface {
	// event takes one event's data, which is valid only during the call.
	event(data []byte) error
	// state is what must go back to the provider with the reply's calls.
	state() providerState
}

// An api is one way to reach a model.
type api struct {
	*endpoint
	dialect dialect
	signs   []quirkSign
}

// A chat is a Provider that streams over HTTP.
type chat struct {
	api
	// other, if set, takes the place of api under the quirk otherAPI.
	other *api
	// presets are the quirks that the host is known to need, and learnt the rest.
	presets quirk
	learnt  atomic.Uint32
}

// An encodedRequest is ready to be sent.
type encodedRequest struct {
	*api
	wireRequest
	quirks quirk
	body   []byte
}

func (c *chat) encode(req *Request, q quirk) (encodedRequest, error) {
	chosen := &c.api
	if q&otherAPI != 0 && c.other != nil {
		chosen = c.other
	}
	wire := chosen.dialect(&c.config, req, q)
	body, err := jsonx.Marshal(wire)
	return encodedRequest{chosen, wire, q, body}, err
}

func (c *chat) Stream(ctx context.Context, req *Request, onText func(string)) (Reply, error) {
	encoded, err := c.encode(req, c.presets|quirk(c.learnt.Load()))
	if err != nil {
		return Reply{Model: c.Name()}, c.explain(ctx, err)
	}
	adjuster := adjuster{chat: c, req: req}
	for tries := 0; ; {
		out := &output{onText: onText, lull: lull{begin: req.ReadDelay}, Reply: Reply{Model: c.Name()}}
		err := encoded.attempt(ctx, out)
		if err == nil {
			c.learnt.Or(uint32(encoded.quirks &^ c.presets &^ passingQuirks))
			return out.Reply, nil
		}
		if out.shown {
			return out.Reply, asRefusal(req, err, c.explain(ctx, err))
		}
		if adjusted, ok := adjuster.next(encoded, err); ok {
			encoded = adjusted
			continue
		}
		if ctx.Value(noRetries{}) != nil || !pause(ctx, err, tries) {
			return out.Reply, asRefusal(req, err, c.explain(ctx, err))
		}
		tries++
	}
}

// attempt sends the request once and reads its response.
func (e encodedRequest) attempt(ctx context.Context, out *output) error {
	// The request outlives ctx only to be drained, after the reply has ended.
	wire, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { hangUp(nil) })()
	out.watch = startWatchdog(e.idle, hangUp)

	response, err := e.post(out.lull.watch(wire), e.body)
	if err == nil {
		events := newEventReader(response)
		out.lull.start()
		err = readReply(ctx, events, e.newDecoder(out), out)
		out.lull.end()
		events.release()
		if err == nil && !events.ended {
			out.watch.allow(drainWait)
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

func readReply(ctx context.Context, events *eventReader, decoder decoder, out *output) error {
	for read := 0; !out.done; read++ {
		data, err := events.next()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		switch {
		case err == nil:
			err = decoder.event(data)
		case out.finished:
			out.done = true
			err = nil // only the usage is lost
		case events.ended && read > 0 && !out.understood && !out.shown:
			err = errNotUnderstood
		}
		if err != nil {
			return err
		}
	}
	out.closeCalls()
	if len(out.Calls) > 0 {
		out.Extra = decoder.state().encode(out.Model)
	}
	return out.checkAnswered()
}
