// Package remoteagent sends runs to remote agents over HTTP. It holds what is the same
// for every protocol; the packages below it encode a request and decode its events.
package remoteagent

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const dialTimeout = 10 * time.Second

// A Protocol is one value of `remote.protocol`. It must be safe for concurrent use.
type Protocol interface {
	// Encode returns a request's JSON body, and sets any headers of the protocol's own.
	Encode(to *agent.Remote, r *remoterun.Request, header http.Header) []byte
	// Recognizes reports whether an event can only be of this protocol.
	Recognizes(event Shape) bool
	// NewDecoder returns what reads the answer to one request into a Transcript.
	NewDecoder(r *remoterun.Request, into *Transcript) Decoder
}

// A Decoder reads one run's events. It ignores those of a type that it does not know.
type Decoder interface {
	// Decode takes an event's data, which is valid UTF-8. Its error is the agent's own, or says what is malformed.
	Decode(data []byte) (Progress, error)
	// Finish adds what is still held to the Transcript. complete is false if the run has failed.
	Finish(complete bool)
}

// Progress says whether a run goes on after an event.
type Progress int

const (
	// Continues means that the run is cut off if the stream ends here.
	Continues Progress = iota
	// MayEnd means that the run is whole if the response ends here, though it may go on.
	MayEnd
	// Ended means that the rest of the stream is not read.
	Ended
)

// A Dialer is the remoterun.Dialer of a server.
type Dialer struct {
	Transports *remote.Transports
	Protocols  map[string]Protocol
}

// Dial opens a connection of the run's own. On a reused one, a request that the agent
// never got could not be told from one that it has begun to run.
func (d *Dialer) Dial(ctx context.Context, to *agent.Remote) (remoterun.Conn, error) {
	target, err := url.Parse(to.URL)
	if err != nil || d.Protocols[to.Protocol] == nil {
		return nil, failure("cannot be reached, as this server does not know its protocol or cannot read its URL")
	}
	endpoint := tools.Definition{URL: to.URL, Headers: to.Headers}
	c := &conn{dialer: d, to: to, secrets: remote.SecretsOf(endpoint), credentials: remote.CredentialsOf(endpoint)}
	c.errorSecrets = c.secrets.WithPath(endpoint)

	dialCtx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	_, address, _ := strings.Cut(egress.OriginOf(target), "://")
	c.http, err = d.Transports.For(to.Trusted).Once.NewClientConn(dialCtx, target.Scheme, address)
	if err == nil {
		return c, nil
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	unreachable := failure("cannot be reached at %s: %s", address, c.errorSecrets.Explain(err))
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return nil, remoterun.Temporary(unreachable)
	}
	return nil, unreachable
}
