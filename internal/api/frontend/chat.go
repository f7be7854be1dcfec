package frontend

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// A Protocol is one that pages speak, for visitors as well as for users with keys.
type Protocol struct {
	// Path starts each of its routes, and ends with a slash.
	Path string
	// NewStream returns the Stream of one request.
	NewStream func(*socket.Response) Stream
	// Messages returns a history in the protocol's form, as a list for JSON.
	Messages func([]follow.Message) any
}

// An Opener admits the request's caller to a session of the request's agent, with the Stream as Encoder.
type Opener func(convoID string) (*follow.Follower, error)

// A Stream writes a turn as the events of a Protocol.
type Stream interface {
	follow.Encoder
	// Post reads a request's body, and gives a Follower its command.
	Post(ctx context.Context, body []byte, open Opener) error
	// Resume says that the client asks for a turn from its start. It comes before Begin.
	Resume(convoID string)
	// Fail ends a stream that has begun. It does nothing after End.
	Fail(*fault.Error)
}

// Handler serves a Protocol's routes.
func (s *Service) Handler(protocol Protocol) http.Handler {
	h := &chatHandler{service: s, protocol: protocol, mux: http.NewServeMux()}
	agent := protocol.Path + "{agentId}"
	h.mux.HandleFunc("POST "+agent, h.post)
	h.mux.HandleFunc("GET "+agent+"/{id}", h.history)
	h.mux.HandleFunc("GET "+agent+"/{id}/stream", h.resume)
	h.mux.HandleFunc("POST "+agent+"/{id}/cancel", h.cancel)
	h.mux.HandleFunc(protocol.Path, func(w http.ResponseWriter, r *http.Request) {
		const format = "there is no route %.20s %.200q; send messages with POST %s"
		fault.New(fault.NotFound, format, r.Method, r.URL.Path, agent).Write(w)
	})
	return h
}

type chatHandler struct {
	service  *Service
	protocol Protocol
	mux      *http.ServeMux
}

func (h *chatHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refusal := h.allowOrigin(w.Header(), r)
	switch {
	case r.Method != http.MethodOptions:
		h.mux.ServeHTTP(w, r) // a user with a key needs no allowed origin
	case refusal != nil:
		fault.From(refusal).Write(w)
	default:
		answerPreflight(w, r)
	}
}

// Refuse implements api.Refuser, so that a page can read the refusal.
func (h *chatHandler) Refuse(w http.ResponseWriter, r *http.Request, refusal *fault.Error) {
	_ = h.allowOrigin(w.Header(), r) // the headers say all that a browser needs
	refusal.Write(w)
}

func (h *chatHandler) allowOrigin(header http.Header, r *http.Request) error {
	agentID, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, h.protocol.Path), "/")
	return h.service.allowOrigin(r.Context(), header, agentID, r.Header.Get("Origin"))
}

func (h *chatHandler) post(w http.ResponseWriter, r *http.Request) {
	agentID := r.PathValue("agentId")
	response := newResponse(w)
	stream := h.protocol.NewStream(response)
	h.answer(w, r, response, stream.Fail, func(ctx context.Context, conn *Conn, body []byte) error {
		return stream.Post(ctx, body, func(convoID string) (*follow.Follower, error) {
			return conn.Open(ctx, agentID, convoID, stream, follow.Appending)
		})
	})
}

func (h *chatHandler) resume(w http.ResponseWriter, r *http.Request) {
	agentID := r.PathValue("agentId")
	convoID := r.PathValue("id")
	response := newResponse(w)
	stream := h.protocol.NewStream(response)
	stream.Resume(convoID)
	h.answer(w, r, response, stream.Fail, func(ctx context.Context, conn *Conn, _ []byte) error {
		follower, err := conn.Open(ctx, agentID, convoID, stream, follow.Appending)
		if err != nil {
			return err
		}
		found, err := follower.Resume(ctx)
		if err == nil && !found {
			response.Whole(http.StatusNoContent, nil)
			conn.peer.Finish(nil)
		}
		return err
	})
}

func newResponse(w http.ResponseWriter) *socket.Response {
	return &socket.Response{Header: maps.Clone(w.Header())}
}

// answer serves a request of a visitor or a user. An error is a status until the response
// has begun, and goes to failLate after that.
func (h *chatHandler) answer(
	w http.ResponseWriter, r *http.Request, response *socket.Response,
	failLate func(*fault.Error), start func(context.Context, *Conn, []byte) error,
) {
	authorization := r.Header.Get("Authorization")
	token, isBearer := access.Bearer(authorization)
	if authorization != "" && !isBearer {
		fault.New(fault.Unauthorized, "write the header as Authorization: Bearer TOKEN, or leave it out").Write(w)
		return
	}

	h.service.Answer(w, r, Request{
		Credentials: access.Credentials{Token: token, Origin: originOf(r)},
		Response:    response,
		Start:       start,
		Fail: func(failure *fault.Error) {
			if response.Begun() {
				failLate(failure)
				return
			}
			failure.SetHeaders(response.Header.Set)
			response.Whole(failure.HTTPStatus(), failure.Body())
		},
	})
}
