package frontend

import (
	"context"
	"net/http"
	"strconv"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// The headers that give a session's state beside its history.
const (
	stateHeader     = "Turnway-State"
	handledByHeader = "Turnway-Handled-By"
	seqHeader       = "Turnway-Seq"
)

func (h *chatHandler) history(w http.ResponseWriter, r *http.Request) {
	h.answerWithHistory(w, r, func(ctx context.Context, follower *follow.Follower) error {
		return follower.Submit(ctx, follow.Input{})
	})
}

func (h *chatHandler) cancel(w http.ResponseWriter, r *http.Request) {
	h.answerWithHistory(w, r, func(ctx context.Context, follower *follow.Follower) error {
		return follower.Cancel(ctx, "")
	})
}

// answerWithHistory serves a request whose command starts no turn.
func (h *chatHandler) answerWithHistory(w http.ResponseWriter, r *http.Request, command func(context.Context, *follow.Follower) error) {
	agentID := r.PathValue("agentId")
	convoID := r.PathValue("id")
	encoder := historyEncoder{response: newResponse(w), messages: h.protocol.Messages}
	alreadyAnswered := func(*fault.Error) {}
	h.answer(w, r, encoder.response, alreadyAnswered, func(ctx context.Context, conn *Conn, _ []byte) error {
		follower, err := conn.Open(ctx, agentID, convoID, encoder, follow.Stored)
		if err != nil {
			return err
		}
		return command(ctx, follower)
	})
}

// A historyEncoder writes only the history with which a request ends.
type historyEncoder struct {
	follow.NopEncoder
	response *socket.Response
	messages func([]follow.Message) any
}

func (e historyEncoder) End(result follow.Result) {
	e.response.Header.Set(stateHeader, result.State)
	e.response.Header.Set(handledByHeader, result.HandledBy)
	e.response.Header.Set(seqHeader, strconv.FormatInt(result.History.Seq, 10))
	e.response.Whole(http.StatusOK, jsonx.Must(map[string]any{"messages": e.messages(result.History.Messages())}))
}
