package agents

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	mt "github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/turn/flow"
)

// Messages, decisions, cancels and takeovers fall at any point of a turn.
func TestAnyOrderOfInputsKeepsTheLogSound(t *testing.T) {
	t.Parallel()
	for seed, name := range []string{"queue", "interrupt", "flow"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			agent := object{"whenBusy": name}
			if name == "flow" {
				f.role = f.model.AnthropicConfig()
				agent = nodes(t, `id: talk, childrenNodes: [{nodeId: tag, condition: Now.}]`,
					`id: tag, type: action, native: add_tag, args: {tags: [x]}, childrenNodes: [{nodeId: wait}]`,
					`id: wait, type: wait, timeout: 5ms, childrenNodes: [{nodeId: talk}]`)
			}
			f.start(merged(agent, object{"contextTokens": 300, "tools": list{f.shop.read("lookup"), f.shop.refund()}}))
			f.model.Handle(randomModel)
			f.Must(t, ana, "POST /support/sessions", object{"sessionId": convo})
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			for range 120 {
				f.actAtRandom(random)
				time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
			}
			f.model.Handle(nil)
			f.Must(t, ana, "POST "+sessionRoute+"/handback", nil)
			testenv.Eventually(t, "the session to come to rest", func() bool {
				s := f.session()
				for _, review := range s.List("pendingReviews") {
					f.decide(ana, review.Text("callId"), "confirm")
				}
				return s.Text("state") == "awaiting_input" || s.Text("state") == "cancelled"
			})
			wantReply(t, f.say("still there?"), mt.DefaultText)
			f.checkLog()
		})
	}
}

func randomModel(r mt.Request) mt.Reply {
	dice := crc32.ChecksumIEEE(r.Body)
	if r.ForceTool == flow.RouteTool {
		return route([]string{"", "tag"}[dice%2], "")
	}
	begun := mt.Text("Well").Pause(time.Duration(dice/8%10) * time.Millisecond)
	return []mt.Reply{
		begun, begun, begun.Error("broken"), begun.Call("lookup", `{}`).Call("lookup", `{"cut`),
		mt.Call("refund", `{"cents":1}`), begun.Call("refund", `{"cents":1}`).Call("lookup", `{}`).Call("refund", `{"cents":2}`),
	}[dice%6]
}

func (f *fixture) actAtRandom(random *rand.Rand) {
	path := "/events"
	body := object{"type": "user_message", "data": object{"text": fmt.Sprint(random.Int())}}
	switch dice := random.IntN(20); {
	case dice < 6:
	case dice < 15:
		reviews := f.session().List("pendingReviews")
		if len(reviews) == 0 {
			return
		}
		path = "/toolCalls/" + reviews[random.IntN(len(reviews))].Text("callId") + []string{"/confirm", "/confirm", "/reject"}[dice%3]
		body = nil
	case dice == 15:
		path = "/reply"
		body = object{"text": "A person here."}
	default:
		path = []string{"/cancel", "/takeover", "/handback", "/handback"}[dice%4]
		body = nil
	}
	if response := f.API(f.t, ana, "POST "+sessionRoute+path, body); response.Status >= 300 && response.Status != http.StatusConflict {
		f.t.Errorf("%s: %d %s", path, response.Status, response.Body)
	}
}

func (f *fixture) checkLog() {
	log := f.log()
	steps := map[string]string{}
	takenOver := false
	for _, e := range log {
		switch e.Type() {
		case "tool_call", "review_request", "review_decision", "tool_started", "tool_result":
			steps[e.Text("data.callId")] += strings.Join(strings.Fields(e.Type()+" "+e.Text("data.decision")), ":") + " "
		case "takeover", "handback":
			takenOver = e.Type() == "takeover"
		case "agent_message":
			want(f.t, "bot output during a takeover, at "+e.Text("seq"), takenOver, false)
		case "error":
			want(f.t, "an error's code", e.Text("data.code"), "MODEL_ERROR")
		}
	}
	for id, life := range steps {
		endsWithOneResult := strings.Count(life, "tool_result") == 1 && strings.HasSuffix(life, "tool_result ")
		if !endsWithOneResult || strings.Count(life, "review_decision") > 1 {
			f.t.Errorf("%s went through %s", id, life)
		}
	}
	for _, call := range f.shop.callsTo("/refund") {
		id := call.Header.Get("Idempotency-Key")
		want(f.t, "a write that was sent", steps[id], "tool_call review_request review_decision:confirm tool_started tool_result ")
		delete(steps, id) // so that a second one fails
	}
	f.t.Logf("%d events, %d calls, %d writes sent", len(log), len(gt.OfType(log, "tool_call")), len(f.shop.callsTo("/refund")))
}
