package httpchat

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	// usageWait is how long the token counts may take to follow the end of a reply.
	usageWait = time.Second
	// drainWait is how long a server has to end its response, so that the connection can be reused.
	drainWait = time.Second
)

// An API is one wire format at one URL.
type API struct {
	*Endpoint
	// Layout returns the body of a request that has the given quirks.
	Layout func(c *Config, req *model.Request, q Quirks) Body
	// Signs are tried in order when the server refuses a request.
	Signs []Sign
}

// A Body is a request to encode as JSON. It knows how to read its response.
type Body interface {
	NewDecoder(reply *ReplyBuilder) Decoder
}

// A Decoder reads the events of one response into a ReplyBuilder.
type Decoder interface {
	// Event takes one event's data, which is not empty and is valid only during the call.
	Event(data []byte) error
	// State is what must go back to the provider with the reply's calls.
	State() State
}

// A Client is a model.Provider that streams over HTTP.
type Client struct {
	Config      *Config
	IdleTimeout time.Duration
	API         *API
	// Other, if set, takes the place of API under the quirk OtherAPI.
	Other *API
	// Presets are the quirks that the host is known to need.
	Presets Quirks

	learnt atomic.Uint32
}

// Name is the model's id.
func (c *Client) Name() string { return c.Config.Model }

// Warning implements part of models.Advisor.
func (c *Client) Warning() string { return c.Config.Warning() }

// Learnt returns the quirks, beyond Presets, that the server has turned out to need.
func (c *Client) Learnt() Quirks { return Quirks(c.learnt.Load()) }

// Close closes the idle connections.
func (c *Client) Close() error {
	c.API.transport.CloseIdleConnections()
	return nil
}

// Stream sends the request again only in a changed form, when the server's error asks for one.
func (c *Client) Stream(ctx context.Context, req *model.Request, out model.Output) (model.Reply, error) {
	encoded, err := c.encode(req, c.Presets|c.Learnt())
	if err != nil {
		return model.Reply{}, c.API.Report(err)
	}
	adjuster := adjuster{client: c, req: req}
	for {
		reply := NewReplyBuilder(c.Name(), out)
		err := c.send(ctx, encoded, req.ReadDelay, reply)
		if err == nil {
			c.learnt.Or(uint32(encoded.quirks &^ c.Presets &^ oneRequestQuirks))
			return reply.Reply, nil
		}

		adjusted, changed := adjuster.next(encoded, err)
		if reply.hasText || !changed {
			return reply.Reply, asRefusal(req, err, c.API.Report(err))
		}
		encoded = adjusted
		out.Thinking(false) // also restarts the idle timeout
	}
}

// An encodedRequest is ready to be sent.
type encodedRequest struct {
	api    *API
	quirks Quirks
	body   Body
	json   []byte
}

func (c *Client) encode(req *model.Request, q Quirks) (encodedRequest, error) {
	api := c.API
	if q.Has(OtherAPI) && c.Other != nil {
		api = c.Other
	}
	body := api.Layout(c.Config, req, q)
	data, err := jsonx.Marshal(body)
	return encodedRequest{api: api, quirks: q, body: body, json: data}, err
}

// send makes one request and reads its response.
func (c *Client) send(ctx context.Context, request encodedRequest, readDelay func() time.Duration, reply *ReplyBuilder) error {
	// The request outlives ctx only to be drained, after the reply has ended.
	requestCtx, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	stopWatching := context.AfterFunc(ctx, disconnect)
	defer stopWatching()

	delay := &delayedRead{next: readDelay}
	response, err := request.api.Post(delay.findConn(requestCtx), request.json)
	if err != nil {
		disconnect()
		return err
	}

	// The wait must end before the gateway's idle timeout, which would fail a whole reply.
	reply.usage = usageTimer{wait: min(usageWait, c.IdleTimeout/2), onTimeout: disconnect}
	delay.start()
	ended, err := reply.read(ctx, response, request.body.NewDecoder(reply))
	delay.stop()
	reply.usage.stop()

	if err == nil && !ended {
		go drain(response, disconnect)
		return nil
	}
	_ = response.Close()
	disconnect()
	return err
}

// drain reads a response to its end, since only then can its connection be reused.
func drain(response io.ReadCloser, disconnect func()) {
	timer := time.AfterFunc(drainWait, disconnect)
	_, _ = io.CopyN(io.Discard, response, maxErrorBody)
	_ = response.Close()
	timer.Stop()
	disconnect()
}

// A usageTimer limits the wait for what follows the end of a reply. The zero one has no limit.
type usageTimer struct {
	wait      time.Duration
	onTimeout func()
	timer     *time.Timer
}

func (t *usageTimer) restart() {
	switch {
	case t.timer != nil:
		t.timer.Reset(t.wait)
	case t.onTimeout != nil:
		t.timer = time.AfterFunc(t.wait, t.onTimeout)
	}
}

func (t *usageTimer) stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
}
