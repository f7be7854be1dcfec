package channels

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// ask relays one message from your service, and returns the agent's turn.
func ask(ctx context.Context, server, key, sender, messageID, text string) (turn uiengine.TurnProps, err error) {
	header := http.Header{"Authorization": {"Bearer " + key}}
	conn, _, err := websocket.Dial(ctx, server+"/interact", &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return turn, err
	}
	defer conn.Close(websocket.StatusNormalClosure, "")
	conn.SetReadLimit(-1)
	err = wsjson.Write(ctx, conn, map[string]any{
		"agentId": "shop", "convoId": "discord-" + sender, "prompt": text, "literal": true,
		"lightConvoData": map[string]string{"origin": "discord"},
		"actionMetadata": map[string]string{"mid": messageID},
	})
	for err == nil {
		var frame struct {
			Type, Chunk string
			Error       struct{ Message string }
		}
		err = wsjson.Read(ctx, conn, &frame)
		switch frame.Type {
		case "chunk": // each replaces the last
			turn = uiengine.TurnProps{}
			err = json.Unmarshal([]byte(frame.Chunk), &turn)
		case "error":
			err = errors.New(frame.Error.Message)
		case "metadata":
			return turn, nil
		}
	}
	return turn, err
}

func TestTheDocumentedAdapter(t *testing.T) {
	s := startShop(t)
	s.model.Script(answer(say("**Hello**")))
	for range 2 {
		turn, err := ask(t.Context(), s.node.URL, key, "ada", "m1", "start")
		if err != nil {
			t.Fatal(err)
		}
		s.equal(sanitize.PlainText(turn.Messages[0].Item.Payload.(*uiengine.Text).Message), "Hello")
	}
	s.equal(len(s.model.Requests()), 1)
	s.equal(s.lastPrompt(), "start")
	s.equal(s.sessions()[0].Text("channel"), "discord")

	page, _ := os.ReadFile("../../../../docs/channels.md")
	source, _ := os.ReadFile("adapter_test.go")
	_, example, _ := strings.Cut(string(page), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	if example == "" || !strings.Contains(string(source), example) {
		t.Error("the example in docs/channels.md is not the one that this test runs")
	}
}
