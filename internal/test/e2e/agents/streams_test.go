package agents

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
	mt "github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

// textStream returns a provider's events for a text, and those that finish the reply.
func textStream(role mt.Role, text string) (body, ending string) {
	quoted := string(jsonx.Must(text))
	switch {
	case role.API == mt.APIResponses:
		return sse(`{"type":"response.output_text.delta","delta":` + quoted + `}`), sse(`{"type":"response.completed","response":{}}`)
	case role.Provider == models.ProviderOpenAI:
		return sse(delta(`"content":` + quoted)), sse(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]")
	}
	return sse(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":`+quoted+`}}`),
		sse(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`)
}

func TestEventsWithoutADeltaAreSkipped(t *testing.T) {
	f := newFixture(t).start(nil)
	body, ending := textStream(f.role, "Hello")
	f.model.Script(mt.Raw(sse(`{"choices":[]}`, `{"choices":[{"index":0}]}`), body, sse(`{"choices":[]}`), ending))
	wantReply(t, f.say("hi"), "Hello")
}

func TestStreamArrivesByteByByte(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"uiEngine": true})
		const text = "Grüße 東京 📦"
		for plain, written := range map[bool]string{true: text, false: `[{"type":"text","payload":{"message":"` + text + `"}}]`} {
			body, ending := textStream(f.role, written)
			var reply mt.Reply
			for i := range len(body) {
				reply = reply.Raw(body[i : i+1])
			}
			f.model.Script(reply.Raw(ending))
			x := f.say("hi", object{"disableUiEngine": plain})
			wantReply(t, x, text)
			want(t, "valid UTF-8", utf8.ValidString(fmt.Sprint(x.Frames)), true)
		}
	})
}

func TestErrorInsideTheStream(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(nil).model.Handle(func(mt.Request) mt.Reply { return mt.Text("So far").Error("shard 7 is on fire") })
		x := f.say("hi")
		wantError(t, x, "MODEL_ERROR", 1011)
		wantIn(t, "an editor's error", x.Last("error"), "shard 7")
		for i, key := range []string{visitor, vi} {
			id := convo + fmt.Sprint(i)
			x = f.Interact(t, key, request("hi", object{"convoId": id}))
			wantError(t, x, "MODEL_ERROR", 1011)
			watcher := f.Watch(t, key, "support", id)
			watcher.Until("error")
			wantNotIn(t, "what others see", append(x.Frames, watcher.Frames...), "shard 7")
		}
		want(t, "requests, as none is retried", len(f.model.Requests()), 3)
	})
}

func TestStreamWithoutAnEndingIsKeptAsIncomplete(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		body, _ := textStream(f.role, "Half a")
		f.start(nil).model.Script(mt.Raw(body))
		wantError(t, f.say("hi"), "MODEL_ERROR", 1011)
		want(t, "incomplete", f.logged("agent_message", "incomplete"), "true")
		want(t, "state", f.session().Text("state"), "awaiting_input")
		x := f.say("go on")
		wantReply(t, x, mt.DefaultText)
		want(t, "the text in history", gt.TextOf(x.Metadata().Get("turns.1")), "Half a")
	})
}

func TestKeepAlivesDoNotHoldATurn(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.role.IdleTimeout = jsonx.Duration(2 * time.Second)
		f.start(nil).model.Script(mt.Tokens("One").Hang())
		wantError(t, f.say("hi"), "TIMEOUT", 1011)
		testenv.Eventually(t, "the request to be closed", func() bool { return f.model.Abandoned() == 1 })
		wantReply(t, f.say("again"), mt.DefaultText)
	})
}

func TestRetriesComeOnlyBeforeOutput(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(nil).model.Script(mt.Status(429, "slow down").Header("Retry-After", "1"), mt.Status(503, "busy"), mt.Text("Done"))
		began := time.Now()
		wantReply(t, f.say("hi"), "Done")
		want(t, "waited as asked", time.Since(began) >= time.Second, true)

		gate := mt.NewGate()
		f.model.Script(mt.Tokens("Shown ").Wait(gate).Drop())
		s := f.Dial(t, "/interact", ana, request("more"))
		s.Until("chunk")
		gate.Release()
		wantError(t, s.Drain(), "MODEL_ERROR", 1011)
		want(t, "requests", len(f.model.Requests()), 4)
	})
}

func TestCallsWithoutTheirOwnIndexStayApart(t *testing.T) {
	t.Parallel()
	for name, index := range map[string]string{"none": "", "same": `"index":0,`} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.start(object{"tools": list{f.shop.read("lookup")}})
			call := func(id string) string {
				function := `{"name":"lookup","arguments":"{\"order\":\"` + id + `\"}"}`
				return delta(`"tool_calls":[{` + index + `"id":"` + id + `","function":` + function + `}]`)
			}
			f.model.Script(mt.Raw(sse(call("A7"), call("B12"), `{"choices":[{"finish_reason":"tool_calls"}]}`, "[DONE]")))
			wantReply(t, f.say("both"), mt.DefaultText)
			want(t, "arguments", f.logged("tool_call", "args.order"), "A7 B12")
			want(t, "calls", len(f.shop.callsTo("/lookup")), 2)
		})
	}
}

func TestCutArgumentsAreNeverRepaired(t *testing.T) {
	eachProvider(t, func(t *testing.T, f *fixture) {
		f.start(object{"tools": list{f.shop.refund()}})
		f.model.Script(mt.Call("refund", `{"order":"A7","cents":12`).Truncated(), mt.Text("Sorry."))
		wantReply(t, f.say("refund"), "Sorry.")
		wantIn(t, "what the model is told", f.model.Last().LastMessage().Text, `"error"`, "JSON")
		wantReply(t, f.say("and now?"), mt.DefaultText)
		want(t, "reviews", f.logged("review_request", "tool"), "")
		want(t, "refunds", len(f.shop.callsTo("/refund")), 0)
	})
}

// Allocated bytes stand for work, so nothing else may run beside this test.
func TestWorkGrowsInStepWithTheReply(t *testing.T) {
	f := newSerialFixture(t).start(object{"uiEngine": true})
	allocated := func(size int, plain bool) float64 {
		text := strings.Repeat("word, ", size/6) + "end"
		written := text
		if !plain {
			written = `[{"type":"text","payload":{"message":"` + text + `"}}]`
		}
		var stream strings.Builder
		for ; written != ""; written = written[min(4, len(written)):] {
			stream.WriteString(sse(delta(`"content":` + string(jsonx.Must(written[:min(4, len(written))])))))
		}
		f.model.Script(mt.Raw(stream.String(), sse("[DONE]")))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		x := f.say("write", object{"convoId": fmt.Sprint(size, plain), "disableUiEngine": plain})
		runtime.ReadMemStats(&after)
		wantReply(t, x, text)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	for _, plain := range []bool{true, false} {
		allocated(1<<10, plain)
		if ratio := allocated(64<<10, plain) / allocated(16<<10, plain); ratio > 8 {
			t.Errorf("plain %v: four times the text took %.1f times the memory", plain, ratio)
		}
	}
}

func TestFallbackAnswersOnlyBeforeOutput(t *testing.T) {
	f := newFixture(t)
	backup := mt.Start(t)
	second := backup.AnthropicConfig()
	second.Model = "backup-model"
	f.role.Fallback = "backup"
	f.start(object{"tools": list{f.shop.read("lookup")}}, object{"models": object{"default": f.role, "backup": second}})

	f.model.Script(mt.Call("lookup", `{}`), mt.Status(401, "bad key"))
	backup.Script(mt.Text("From the backup."))
	x := f.say("hi")
	wantReply(t, x, "From the backup.")
	want(t, "llmUsed", x.Metadata().Text("llmUsed"), "backup-model")
	want(t, "the backup goes on from the result", backup.Last().LastMessage().Role, model.RoleTool)

	f.model.Script(mt.Text("Begun").Error("broken"))
	wantError(t, f.say("again"), "MODEL_ERROR", 1011)
	want(t, "the backup's requests", len(backup.Requests()), 1)

	f.model.Script(mt.Status(401, "first is down"))
	backup.Script(mt.Status(402, "second too"))
	failure := f.say("once more").Last("error")
	wantIn(t, "the error", failure, "first is down; then its fallback failed: model backup-model: HTTP 402: second too")
}
