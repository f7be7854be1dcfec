package remoteagent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const (
	// maxRefusalBytes bounds what is read of an error's body, and maxQuoteBytes what is passed on.
	maxRefusalBytes = 64 << 10
	maxQuoteBytes   = 500
)

// failure returns an error whose message goes on from "the remote agent".
func failure(format string, args ...any) error {
	return fault.New(fault.ModelError, "the remote agent "+format, args...)
}

// Malformed is a Decoder's error for an event that is not as its type requires.
func Malformed(data []byte) error {
	return fmt.Errorf("sent an event that cannot be read: %s", data)
}

// CheckIgnored is for an event that a Decoder could not read. It returns nil if the event
// is of a type that the protocol does not have, since that may have any members.
func CheckIgnored(protocol Protocol, data []byte) error {
	var shape Shape
	if string(data) == Done || json.Unmarshal(data, &shape) == nil && !protocol.Recognizes(shape) {
		return nil
	}
	return Malformed(data)
}

// Reported is a Decoder's error for one that the agent has sent.
func Reported(message string) error { return fmt.Errorf("failed: %s", message) }

// quote makes the agent's words fit for an error: one short line with no secret.
func (c *conn) quote(text string) string {
	text = c.errorSecrets.Redact(strings.ToValidUTF8(text, "\uFFFD"))
	return strings.Join(strings.Fields(tools.Clip(text, maxQuoteBytes)), " ")
}

func (c *conn) unanswered(err error) error {
	return remoterun.Temporary(failure("gave no answer: %s", c.errorSecrets.Explain(err)))
}

// refusal returns the error of a response that is not a success.
func (c *conn) refusal(response *http.Response, body io.Reader) error {
	status := response.StatusCode
	message := fmt.Sprintf("answered HTTP %d", status)
	// A part of the body could end inside a secret, which would then escape redaction.
	said, err := io.ReadAll(io.LimitReader(body, maxRefusalBytes))
	if quoted := c.quote(string(said)); err == nil && len(said) < maxRefusalBytes && quoted != "" {
		message += " (" + quoted + ")"
	}

	refused := failure("%s; %s", message, c.adviceFor(response))
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return remoterun.Temporary(refused)
	}
	return refused
}

func (c *conn) adviceFor(response *http.Response) string {
	switch status := response.StatusCode; {
	case status/100 == 3:
		return fmt.Sprintf("a run follows no redirect, so set remote.url to where it points: %s", c.quote(response.Header.Get("Location")))
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "check the credentials in remote.headers"
	case status == http.StatusNotFound && c.to.Protocol == agent.ProtocolOpenAI:
		return "check remote.model, and remote.url, which must be the whole endpoint, such as /v1/chat/completions"
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return "check remote.url, which must be the whole endpoint, with its path"
	case status == http.StatusTooManyRequests:
		return "it is over a limit of its own"
	case status == http.StatusRequestEntityTooLarge:
		return "lower the agent's contextTokens, or let its server take larger requests"
	}
	return "see its log, and check that it speaks " + c.to.Protocol + ", as remote.protocol says"
}

// unreadable returns the error of a stream that ended before its run did.
func (c *conn) unreadable(err error, recognized bool, response *http.Response) error {
	notEvents, isNotEvents := errors.AsType[*notEventsError](err)
	switch {
	case isNotEvents:
		return failure("answered with %s, which is not an event stream (%s); check remote.url, and that it speaks %s",
			c.quote(contentTypeOf(response)), c.quote(notEvents.start), c.to.Protocol)
	case errors.Is(err, errEventTooLarge):
		return failure("sent an event of more than %d MiB", maxEventBytes>>20)
	case !recognized && errors.Is(err, io.EOF):
		return failure("sent no event of the %s protocol; check remote.url and remote.protocol", c.to.Protocol)
	}
	return remoterun.Temporary(failure("closed the connection before its run had finished"))
}

func contentTypeOf(response *http.Response) string {
	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	if mediaType == "" {
		return "a body of no type"
	}
	return mediaType
}

// A Shape holds the members that tell the protocols' events apart.
type Shape struct {
	Type    string          `json:"type"`
	Choices json.RawMessage `json:"choices"`
}

// checkProtocol reports whether an event is of the agent's protocol. It fails if it is of another.
func (c *conn) checkProtocol(data []byte) (recognized bool, err error) {
	var shape Shape
	_ = json.Unmarshal(data, &shape) // no protocol recognizes the zero Shape
	for name, protocol := range c.dialer.Protocols {
		switch {
		case !protocol.Recognizes(shape):
		case name == c.to.Protocol:
			return true, nil
		default:
			return false, failure("speaks %s, but remote.protocol is %s; set that to %s", name, c.to.Protocol, name)
		}
	}
	return false, nil
}
