//go:build unix

package ops

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const conversationTurns = 200

// longConversation gives the README's first agent knowledge and tools, and holds one
// chat with it on each API. Halfway, the server restarts with new instructions, while a
// write waits for review.
func longConversation(t *testing.T, turnway binary) {
	for api, role := range modeltest.APIs {
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			mock := modeltest.Start(t)
			mock.Enforce(modeltest.Rules{Efforts: []string{"none", "low"}, CountsTokens: true})
			mock.Handle(shopAssistant)
			agent, refunds := readmeAgent(t)
			setup := gt.Setup{Database: testenv.SQLitePath(t), Config: object{
				"models": object{"default": role(mock)}, "agents": []object{agent},
				"keys": []object{gt.User("ana", object{"admin": true})}, "limits": object{"keyTurnsPerMinute": 0},
			}}
			node := gt.StartProcess(t, string(turnway), setup)
			for turn := 1; turn <= conversationTurns; turn++ {
				question := questionAt(turn)
				x := node.Interact(t, ana, ask("support", "chat", question))
				reply := x.Reply()
				if turn == conversationTurns/2 {
					node.Stop(syscall.SIGTERM)
					agent["instructions"] = "You help customers, and you are very brief."
					node = gt.StartProcess(t, string(turnway), setup)
				}
				if callID := x.Metadata().Text("pendingReviews.0.callId"); callID != "" {
					reply = confirm(t, &node.Node, x, callID)
				}
				if !strings.HasPrefix(reply, "About "+question) {
					t.Fatalf("turn %d: got %.100q, %s", turn, reply, x.Last("error"))
				}
			}
			checkConversation(t, api, mock, refunds.Load())
		})
	}
}

// readmeAgent counts the refunds that its shop is sent.
func readmeAgent(t *testing.T) (object, *atomic.Int64) {
	var config struct{ Agents []object }
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(read(t, "../../../../README.md"))
	must(t, yaml.Unmarshal(example[1], &config))
	refunds := new(atomic.Int64)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refund" {
			refunds.Add(1)
		}
		fmt.Fprintf(w, `{"state":"\u5df2","lines":%q}`, strings.Repeat("a mug, ", 300))
	}))
	t.Cleanup(shop.Close)
	help := "# Kayaks\n\nWe hire out kayaks at 15 euros.\n\n# Parking\n\nThe cost of parking is 3 euros.\n"
	agent := config.Agents[0]
	agent["knowledge"] = []string{write(t, filepath.Join(t.TempDir(), "help.md"), []byte(help))}
	agent["tools"] = []object{
		{"name": "find_order", "type": "function", "url": shop.URL + "/order"},
		{"name": "refund", "type": "action", "url": shop.URL + "/refund"},
	}
	return agent, refunds
}

func questionAt(turn int) string {
	switch {
	case turn%10 == 0:
		return fmt.Sprint("Please refund order ", turn)
	case turn%5 == 2:
		return fmt.Sprint("Where is order ", turn)
	case turn%2 == 0:
		return fmt.Sprint("Do you hire out kayaks on day ", turn)
	}
	return fmt.Sprint("Is there parking on day ", turn)
}

// shopAssistant is a model that reasons before all it does, and looks an order up before it refunds it.
func shopAssistant(r modeltest.Request) modeltest.Reply {
	asked := r.Texts(model.RoleUser)
	question := asked[len(asked)-1]
	steps := 0
	for i := len(r.Messages) - 1; r.Messages[i].Role != model.RoleUser; i -= 2 {
		steps++
	}
	reply := modeltest.Think("Let me see.")
	arguments := fmt.Sprintf(`{"about":%q}`, question)
	switch {
	case steps == 0 && strings.Contains(question, "order"):
		return reply.Call("find_order", arguments)
	case steps == 1 && strings.Contains(question, "refund"):
		return reply.Call("refund", arguments)
	}
	return reply.Tokens(`[{"type":"text","payload":{"message":"About `, question, strings.Repeat(", and so on", 40), `"}}]`)
}

// confirm returns the reply that follows the write.
func confirm(t *testing.T, node *gt.Node, x gt.Exchange, callID string) string {
	watcher := node.Dial(t, "/watch", ana, object{
		"type":      "subscribe",
		"agentId":   "support",
		"sessionId": "chat",
		"after":     x.Metadata().Int("seq"),
	})
	defer func() { _ = watcher.CloseNow() }()
	watcher.Until("subscribed")
	node.Must(t, ana, "POST /support/sessions/chat/toolCalls/"+callID+"/confirm", nil)
	return gt.TextOf(watcher.Until("agent_message").Get("event.data.turn"))
}

func checkConversation(t *testing.T, api string, mock *modeltest.Server, refunds int64) {
	// Each of the two processes learns once that chat completions takes no tools with reasoning.
	if want := map[string]int{modeltest.APIChat: 2}[api]; mock.Refused() != want {
		t.Errorf("%d requests were refused, want %d", mock.Refused(), want)
	}
	if refunds != conversationTurns/10 {
		t.Errorf("%d refunds were sent, want %d", refunds, conversationTurns/10)
	}
	input := 0
	cached := 0
	prompts := map[string]bool{}
	for _, r := range mock.Requests() {
		input += r.InputTokens
		cached += r.CachedTokens
		prompts[r.System] = true
		last := r.LastMessage()
		if strings.Contains(last.Text, "kayaks") && !strings.Contains(r.Context, "15 euros") {
			t.Errorf("%q came with the context %q", last.Text, r.Context)
		}
		if last.Role == model.RoleTool && !strings.Contains(last.Text, "已") {
			t.Errorf("a result came as %.100q", last.Text)
		}
	}
	t.Logf("%d requests, with %d input tokens, of which %d%% could be cached", len(mock.Requests()), input, 100*cached/input)
	if len(prompts) != 2 || cached < input*3/4 {
		t.Errorf("%d system prompts, and %d of %d tokens cached", len(prompts), cached, input)
	}
}
