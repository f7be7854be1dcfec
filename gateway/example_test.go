package gateway_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/turnway/turnway/gateway"
)

// This program embeds a gateway with the demo agent, and asks it a question.
func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "turnway-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	g, err := gateway.New(gateway.Config{Listen: "127.0.0.1:0", Database: filepath.Join(folder, "turnway.db")})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = g.Serve() }()
	defer func() { _ = g.Shutdown(ctx) }()

	conn, _, err := websocket.Dial(ctx, g.URL()+"/interact", nil) //nolint:bodyclose // Dial owns the body
	if err != nil {
		log.Fatal(err)
	}
	request := map[string]string{"agentId": "demo", "convoId": "3f0c6d1e-8a52-4b7e-9c41-d27a5e90b613", "prompt": "How do returns work?"}
	if err := wsjson.Write(ctx, conn, request); err != nil {
		log.Fatal(err)
	}
	for last := ""; ; {
		var frame struct{ Type string }
		if err := wsjson.Read(ctx, conn, &frame); err != nil {
			fmt.Println(websocket.CloseStatus(err))
			break
		}
		if frame.Type != last {
			fmt.Println(frame.Type)
		}
		last = frame.Type
	}
	// Output:
	// sync_chat_history
	// chunk
	// metadata
	// StatusNormalClosure
}
