package openai

import (
	"context"
	"net/http"
	"strconv"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const (
	sessionHeader     = "Turnway-Session-Id"
	idempotencyHeader = "Idempotency-Key"
	// retryHeader is where OpenAI's SDKs count their retries of a request.
	retryHeader = "X-Stainless-Retry-Count"
)

// A completion is one request for a chat completion.
type completion struct {
	handler *handler
	caller  *access.Caller
	encoder encoder

	// These come from the request's headers.
	sessionID      string
	idempotencyKey string
	retries        int
	marksRetries   bool

	// start sets these.
	conn  *frontend.Conn
	agent *agent.Agent
	// fingerprint is the same for requests that are the same.
	fingerprint string
	// retryIsAmbiguous means that a retry of this request would be taken for one of an earlier request.
	retryIsAmbiguous bool
}

func (h *handler) complete(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	retries, _ := strconv.Atoi(r.Header.Get(retryHeader)) // anything else is a first attempt
	c := &completion{
		handler:        h,
		caller:         caller,
		encoder:        encoder{response: &socket.Response{Header: http.Header{}}},
		sessionID:      sessionIDOf(r),
		idempotencyKey: r.Header.Get(idempotencyHeader),
		retries:        retries,
		marksRetries:   r.Header.Get(retryHeader) != "" || r.Header.Get(idempotencyHeader) != "",
	}
	h.Answer(w, r, frontend.Request{
		Credentials: access.Credentials{User: caller},
		Response:    c.encoder.response,
		Start:       c.start,
		Fail:        c.fail,
	})
	return nil
}

// sessionIDOf ignores the header in a run of another Turnway, whose own session it names. That
// request's messages are the history, with the replies of that server's people.
func sessionIDOf(r *http.Request) string {
	if r.Header.Get(remoterun.ThreadHeader) != "" {
		return ""
	}
	return r.Header.Get(sessionHeader)
}

func (c *completion) start(ctx context.Context, conn *frontend.Conn, body []byte) error {
	r, err := parseRequest(body)
	if err != nil {
		return err
	}
	c.agent, err = c.handler.findAgent(ctx, c.caller, r.Model)
	if err != nil {
		return err
	}
	in, err := r.input()
	if err != nil {
		return err
	}
	if c.sessionID == "" {
		in.Earlier, err = r.earlier()
		if err != nil {
			return err
		}
	}

	c.conn = conn
	c.encoder.model = c.agent.ID
	c.encoder.streams = r.Stream
	c.encoder.includesUsage = r.StreamOptions.IncludeUsage
	if c.idempotencyKey != "" {
		return c.submitOnce(ctx, in)
	}
	c.fingerprint = digest(c.caller.ID, string(body))
	return c.submitUnlessRetried(ctx, in)
}

func (c *completion) open(ctx context.Context, sessionID string) (*follow.Follower, error) {
	delivery := follow.Stored
	if c.encoder.streams {
		delivery = follow.Appending
	}
	c.encoder.sessionID = sessionID
	return c.conn.Open(ctx, c.agent.ID, sessionID, &c.encoder, delivery)
}

func (c *completion) fail(failure *fault.Error) {
	c.encoder.fail(failure, c.statusOf(failure), isTemporary(failure) && !c.retryIsAmbiguous)
}

// statusOf keeps a client from repeating a remote agent's run. One that does not mark its
// retries would send the message anew after any 5xx, whatever X-Should-Retry says.
func (c *completion) statusOf(failure *fault.Error) int {
	status := failure.HTTPStatus()
	mayHaveRun := c.encoder.stored && c.agent.Remote != nil && !c.agent.Remote.Retry
	if status >= http.StatusInternalServerError && mayHaveRun && !c.marksRetries {
		return http.StatusFailedDependency
	}
	return status
}
