package socket

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"testing"

	"github.com/coder/websocket"
	"github.com/valyala/fasthttp"
)

// An echoHandler sends each message back twice.
type echoHandler struct {
	nopHandler
	peer Peer
}

func (h echoHandler) Receive(_ context.Context, message []byte) {
	h.peer.Send(message)
	h.peer.Send(message)
}

type noLimit struct{}

func (noLimit) Acquire() error { return nil }
func (noLimit) Release()       {}

// dialEchoServer starts a server of echoHandlers and connects to it.
func dialEchoServer(t *testing.T) *websocket.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })

	sockets := NewServer(Options{
		Limiter:      noLimit{},
		CheckMessage: func([]byte) error { return nil },
		Logger:       slog.Default(),
	})
	server := &fasthttp.Server{
		KeepHijackedConns: true,
		Handler: func(ctx *fasthttp.RequestCtx) {
			sockets.Upgrade(ctx, 0, Client{
				Open:     func(peer Peer) Handler { return echoHandler{peer: peer} },
				Backlog:  func(func()) Hold { return Unlimited{} },
				Incoming: func() Hold { return Unlimited{} },
			})
		},
	}
	go func() { _ = server.Serve(listener) }()

	url := "ws://" + listener.Addr().String()
	client, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // Dial owns the body
	if err != nil {
		t.Fatal(err)
	}
	client.SetReadLimit(-1)
	return client
}

func TestFramesOfEachLengthArriveWholeAmongPongs(t *testing.T) {
	client := dialEchoServer(t)
	go func() {
		for client.Ping(context.Background()) == nil {
			continue
		}
	}()

	for _, size := range []int{1, 125, 126, 127, 65535, 65536, 65537, 500_000} {
		sent := bytes.Repeat([]byte("a"), size)
		if err := client.Write(t.Context(), websocket.MessageText, sent); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			kind, got, err := client.Read(t.Context())
			if err != nil || kind != websocket.MessageText || !bytes.Equal(got, sent) {
				t.Fatalf("sent %d bytes, and got %d of kind %v: %v", size, len(got), kind, err)
			}
		}
	}

	if err := client.Close(websocket.StatusNormalClosure, ""); err != nil {
		t.Errorf("close: %v", err)
	}
}
