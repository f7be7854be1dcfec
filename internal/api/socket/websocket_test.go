package socket

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"testing"

	"github.com/coder/websocket"
	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/telemetry"
)

// An echo sends each message back twice.
type echo struct {
	refused
	peer Peer
}

func (e echo) Receive(_ context.Context, message []byte) {
	e.peer.Send(message)
	e.peer.Send(message)
}

func TestFramesOfEachLengthArriveWholeAmongPongs(t *testing.T) {
	metrics, err := telemetry.Open(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer metrics.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	sockets := NewServer(limit.Defaults(), slog.Default(), metrics)
	server := &fasthttp.Server{KeepHijackedConns: true, Handler: func(ctx *fasthttp.RequestCtx) {
		sockets.Upgrade(ctx, 0, func(peer Peer) Handler { return echo{peer: peer} })
	}}
	go func() { _ = server.Serve(listener) }()

	client, _, err := websocket.Dial(t.Context(), "ws://"+listener.Addr().String(), nil) //nolint:bodyclose // Dial owns the body
	if err != nil {
		t.Fatal(err)
	}
	client.SetReadLimit(-1)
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
			if kind, got, err := client.Read(t.Context()); err != nil || kind != websocket.MessageText || !bytes.Equal(got, sent) {
				t.Fatalf("sent %d bytes, and got %d of kind %v: %v", size, len(got), kind, err)
			}
		}
	}
	if err := client.Close(websocket.StatusNormalClosure, ""); err != nil {
		t.Errorf("close: %v", err)
	}
}
