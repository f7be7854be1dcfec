package model_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/gateway/model"
)

const configFile = `
models:
  default: {provider: echo, prefix: "You said: "}
agents:
  - {id: shop, public: true}
`

// An echo repeats the user's last message.
type echo struct {
	Prefix string `json:"prefix"`
}

func newEcho(config model.Config) (model.Provider, error) {
	e := &echo{}
	return e, config.Decode(e)
}

func (*echo) Name() string { return "echo" }

func (e *echo) Stream(_ context.Context, req *model.Request, out model.Output) (model.Reply, error) {
	out.Text(e.Prefix)
	out.Text(req.Messages[len(req.Messages)-1].Text)
	return model.Reply{}, nil
}

// This program adds a provider, and asks an agent that uses it.
func Example() {
	folder, err := os.MkdirTemp("", "turnway-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "turnway.yaml")
	if err := os.WriteFile(file, []byte(configFile), 0o600); err != nil {
		log.Fatal(err)
	}

	g, err := gateway.New(gateway.Config{
		File:       file,
		Listen:     "127.0.0.1:0",
		Extensions: &gateway.Extensions{Models: map[string]model.Factory{"echo": newEcho}},
	})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = g.Serve() }()
	defer func() { _ = g.Shutdown(context.Background()) }()

	fmt.Println(ask(g.URL(), "Hello"))
	// Output: You said: Hello
}

// ask sends a visitor's message to the agent, and returns the text of the reply.
func ask(gatewayURL, prompt string) (reply string) {
	ctx := context.Background()
	conn, _, err := websocket.Dial(ctx, gatewayURL+"/interact", nil)
	if err != nil {
		log.Fatal(err)
	}
	request := map[string]string{"agentId": "shop", "convoId": rand.Text(), "prompt": prompt}
	if err := wsjson.Write(ctx, conn, request); err != nil {
		log.Fatal(err)
	}
	for {
		var frame struct{ Type, Chunk string }
		if wsjson.Read(ctx, conn, &frame) != nil {
			return reply
		}
		if frame.Type == "chunk" {
			reply += frame.Chunk
		}
	}
}
