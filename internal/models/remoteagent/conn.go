package remoteagent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/tools/remote"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

var errSilent = errors.New("the agent is silent")

// A conn is the connection of one run. It follows no redirect, and resends nothing.
type conn struct {
	dialer      *Dialer
	to          *agent.Remote
	http        *http.ClientConn
	secrets     remote.Secrets
	credentials remote.Secrets
	// errorSecrets also holds the parts of the URL's path that may be secret.
	errorSecrets remote.Secrets
}

func (c *conn) Close() { _ = c.http.Close() }

func (c *conn) Run(ctx context.Context, r *remoterun.Request, emit func(remoterun.Event)) (remoterun.Outcome, error) {
	requestCtx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	silence := &silenceTimer{limit: c.to.MaxSilence(), expired: func() { abort(errSilent) }}

	transcript := &Transcript{maxBytes: r.MaxOutputBytes, secrets: c.secrets, credentials: c.credentials, emit: emit}
	decoder := c.dialer.Protocols[c.to.Protocol].NewDecoder(r, transcript)
	err := c.exchange(requestCtx, r, silence, decoder, transcript)
	decoder.Finish(err == nil)
	transcript.flushTexts()
	if err == nil {
		err = transcript.err
	}

	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(context.Cause(requestCtx), errSilent):
		err = fault.New(fault.Timeout, "the remote agent sent nothing for %v; raise remote.timeout if it needs longer", c.to.MaxSilence())
	}
	return transcript.outcome(), err
}

func (c *conn) exchange(ctx context.Context, r *remoterun.Request, silence *silenceTimer, decoder Decoder, transcript *Transcript) error {
	request, err := c.newRequest(ctx, r)
	if err != nil {
		return c.unanswered(err)
	}
	silence.start()
	response, err := c.http.RoundTrip(request)
	silence.stop()
	if err != nil {
		return c.unanswered(err)
	}
	defer response.Body.Close()

	body := silence.watch(response.Body)
	if response.StatusCode/100 != 2 {
		return c.refusal(response, body)
	}
	events := newEventReader(body)
	progress := Continues
	recognized := false
	for progress != Ended && transcript.err == nil {
		data, err := events.next()
		switch {
		case errors.Is(err, io.EOF) && progress == MayEnd:
			return nil
		case err != nil:
			return c.unreadable(err, recognized, response)
		}

		if !recognized {
			recognized, err = c.checkProtocol(data)
			if err != nil {
				return err
			}
		}
		progress, err = decoder.Decode(data)
		if err != nil {
			return failure("%s", c.quote(err.Error()))
		}
	}
	if !recognized {
		return c.unreadable(io.EOF, false, response)
	}
	return transcript.err
}

func (c *conn) newRequest(ctx context.Context, r *remoterun.Request) (*http.Request, error) {
	header := http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"text/event-stream"},
		// A server that compresses may hold events back.
		"Accept-Encoding": {"identity"},
		"User-Agent":      {"Turnway"},
		// With these, a server can tell that a run has come back to its own agent.
		remoterun.SessionHeader: {PercentEncode(r.Caller.SessionID)},
		remoterun.TurnHeader:    {r.Caller.TurnID},
	}
	body := c.dialer.Protocols[c.to.Protocol].Encode(c.to, r, header)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}

	request.Header = header
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if parent := telemetry.TraceParentOf(ctx); parent != "" {
		header.Set("Traceparent", parent)
	}
	for name, value := range c.to.Headers {
		header.Set(name, strings.TrimSpace(value))
	}
	return request, nil
}

// PercentEncode escapes only what a header cannot hold, so that an ordinary id reads as it is.
func PercentEncode(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || c == '%' {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// A silenceTimer runs only while a run waits for its agent, so a turn that is slow to take
// events does not make the agent seem silent.
type silenceTimer struct {
	limit   time.Duration
	expired func()
	timer   *time.Timer
}

func (s *silenceTimer) start() {
	if s.timer == nil {
		s.timer = time.AfterFunc(s.limit, s.expired)
	} else {
		s.timer.Reset(s.limit)
	}
}

func (s *silenceTimer) stop() { s.timer.Stop() }

func (s *silenceTimer) watch(body io.Reader) io.Reader { return watchedReader{body: body, silence: s} }

type watchedReader struct {
	body    io.Reader
	silence *silenceTimer
}

func (r watchedReader) Read(into []byte) (int, error) {
	r.silence.start()
	defer r.silence.stop()
	return r.body.Read(into)
}
