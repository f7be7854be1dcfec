package interact

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A handler serves one /interact socket.
type handler struct {
	service     *Service
	peer        socket.Peer
	credentials access.Credentials

	encoder Encoder
	// follower is nil until the request has come. It is atomic because Recheck runs at any time.
	follower atomic.Pointer[follow.Follower]
}

func (h *handler) Receive(ctx context.Context, message []byte) {
	receive := h.receiveRequest
	if h.follower.Load() != nil {
		receive = h.receiveLaterFrame
	}
	if err := receive(ctx, message); err != nil {
		h.peer.Finish(err)
	}
}

func (h *handler) receiveRequest(ctx context.Context, message []byte) error {
	request, err := ParseRequest(message)
	if err != nil {
		return err
	}
	h.encoder = Encoder{To: h.peer, Patches: request.Patches}
	client := follow.Client{Encoder: &h.encoder, Wake: h.peer.Wake, Backlog: h.peer.Backlog()}
	follower, err := h.service.Start(ctx, request, h.credentials, client)
	if err != nil {
		return err
	}
	h.follower.Store(follower)
	return nil
}

// A laterFrame is a frame after the request, where only @cancel and ping mean anything.
type laterFrame struct {
	Type    string `json:"type"`
	Prompt  string `json:"prompt"`
	Literal bool   `json:"literal"`
}

func (h *handler) receiveLaterFrame(ctx context.Context, message []byte) error {
	var frame laterFrame
	isJSON := jsonx.Unmarshal(message, &frame) == nil
	if !isJSON && bytes.HasPrefix(message, []byte(cancelCommand)) {
		frame.Prompt = string(message)
	}

	reason, cancels := cutCommand(frame.Prompt, cancelCommand)
	switch {
	case cancels && !frame.Literal:
		return h.follower.Load().Interrupt(ctx, reason)
	case frame.Type == "ping":
		h.peer.Send(socket.Pong)
	case frame.Prompt != "":
		return fault.New(fault.InvalidRequest, "a socket carries one turn; open another for the next message")
	}
	return nil
}

func (h *handler) Pull(ctx context.Context) {
	follower := h.follower.Load()
	if follower == nil {
		return
	}
	done, err := follower.Pull(ctx)
	if done || err != nil {
		h.peer.Finish(err)
	}
}

func (h *handler) Recheck(ctx context.Context, guard *access.Guard) {
	follower := h.follower.Load()
	if follower != nil {
		follower.Recheck(ctx, guard)
	}
}

func (h *handler) Close() {
	follower := h.follower.Load()
	if follower != nil {
		follower.Close()
	}
}
