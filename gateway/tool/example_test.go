package tool_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/turnway/turnway/gateway"
	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/gateway/tool"
)

const configFile = `
models:
  default: {provider: scripted}
agents:
  - id: shop
    public: true
    reviewNotice: A colleague will check this first.
    tools:
      - {name: stock, type: function, native: stock}
      - {name: reserve, type: action, native: reserve}
`

var stock = tool.Func{
	Description: "Says how many of an item are left.",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"item":{"type":"string"}}}`),
	ReadOnly:    true,
	Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		fmt.Printf("stock runs with %s\n", call.Arguments)
		return tool.Result{Output: 3}, nil
	},
}

// reserve is a write, so it does not run until a person confirms the call.
var reserve = tool.Func{
	Description: "Puts one of an item aside.",
	Parameters:  stock.Parameters,
	Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		fmt.Printf("reserve runs with %s\n", call.Arguments)
		return tool.Result{Output: "reserved"}, nil
	},
}

// This program adds a read and a write, and has a model call each.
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
		File:   file,
		Listen: "127.0.0.1:0",
		Extensions: &gateway.Extensions{
			Tools:  map[string]tool.Func{"stock": stock, "reserve": reserve},
			Models: map[string]model.Factory{"scripted": newScripted},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = g.Serve() }()
	defer func() { _ = g.Shutdown(context.Background()) }()

	fmt.Println(ask(g.URL(), "stock"))
	fmt.Println(ask(g.URL(), "reserve"))
	// Output:
	// stock runs with {"item":"mug"}
	// I have checked.
	// A colleague will check this first.
}

// scripted stands in for a language model. It calls the tool that the user names.
type scripted struct{}

func newScripted(model.Config) (model.Provider, error) { return scripted{}, nil }

func (scripted) Name() string { return "scripted" }

func (scripted) Stream(_ context.Context, req *model.Request, out model.Output) (model.Reply, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == model.RoleTool {
		out.Text("I have checked.")
		return model.Reply{}, nil
	}
	return model.Reply{Calls: []model.Call{{Name: last.Text, Arguments: `{"item":"mug"}`}}}, nil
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
