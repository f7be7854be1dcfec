package models_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func withTool() *model.Request {
	return &model.Request{System: "Be brief.", Tools: []model.Tool{{Name: "find"}}, Messages: []model.Message{user("hi")}}
}

// step asks, and returns the request that brings the results of the reply's calls.
func step(t *testing.T, p *models.Role, req *model.Request) *model.Request {
	t.Helper()
	text, reply := mustAsk(t, p, req)
	next := *req
	answer := model.Message{Role: model.RoleAssistant, Text: text, Calls: reply.Calls, Extra: reply.Extra}
	next.Messages = append(slices.Clone(req.Messages), answer)
	for _, call := range reply.Calls {
		next.Messages = append(next.Messages, result(call.ID, "found"))
	}
	return &next
}

func reasoningSent(mock *modeltest.Server) (count int) {
	for _, m := range mock.Last().Messages {
		if m.Extra != nil {
			count++
		}
	}
	return count
}

func inBody(mock *modeltest.Server, path string) string {
	return gjson.GetBytes(mock.Last().Body, path).Raw
}

func TestReasoningGoesBackWithItsCalls(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p := provider(t, c)
		mock.Script(modeltest.Think("one").Text("Looking.").Call("find", `{"q":1}`), modeltest.Think("two").Call("find", `{"q":2}`))
		req := step(t, p, step(t, p, withTool()))
		mustAsk(t, p, req)
		if reasoningSent(mock) != 2 {
			t.Errorf("sent %s", mock.Last().Body)
		}
		req.NoCalls = true
		mustAsk(t, p, req)
		if reasoningSent(mock) != 2 || len(mock.Last().Tools) > 0 {
			t.Errorf("the last step sent %s", mock.Last().Body)
		}
	})
}

func TestThinkingKeepsItsPlaceInTheReply(t *testing.T) {
	mock := modeltest.Start(t)
	for config, want := range map[*modeltest.Role][2]string{
		new(mock.AnthropicConfig()): {"messages.1.content.#.type", `["thinking","text","thinking","tool_use"]`},
		new(mock.ResponsesConfig()): {
			"input.#.type",
			`["message","reasoning","message","reasoning","function_call","function_call_output"]`,
		},
	} {
		p := provider(t, *config)
		mock.Script(modeltest.Think("one").Text("Looking.").Think("").Call("find", `{}`))
		mustAsk(t, p, step(t, p, withTool()))
		if got := inBody(mock, want[0]); got != want[1] {
			t.Errorf("got %s, want %s", got, want[1])
		}
	}
}

// The mock refuses a block whose prefix has changed, which fails the test.
func TestThinkingIsLeftOutOnceItsPrefixChanges(t *testing.T) {
	mock := modeltest.Start(t)
	p := provider(t, mock.AnthropicConfig())
	for name, change := range map[string]func(*model.Request){
		"system":  func(r *model.Request) { r.System = "Be kind." },
		"context": func(r *model.Request) { r.Context = "It is noon." },
		"tools":   func(r *model.Request) { r.Tools = nil },
		"history": func(r *model.Request) { r.Messages[0].Text = "hello" },
	} {
		mock.Script(modeltest.Think("hm").Call("find", `{}`))
		req := step(t, p, withTool())
		change(req)
		mustAsk(t, p, req)
		if reasoningSent(mock) != 0 {
			t.Errorf("after a change of %s: %s", name, mock.Last().Body)
		}
	}
}

func TestReasoningThatIsNoLongerAcceptedIsLeftOut(t *testing.T) {
	mock := modeltest.Start(t)
	for _, c := range []modeltest.Role{mock.AnthropicConfig(), mock.ResponsesConfig()} {
		p := provider(t, c)
		mock.Script(modeltest.Think("hm").Call("find", `{}`))
		req := step(t, p, withTool())
		valid := req.Messages[1].Extra
		req.Messages[1].Extra = []byte(strings.NewReplacer("bound:", "bound:x", "encrypted:", "x").Replace(string(valid)))
		req.Messages = append(req.Messages, assistant("Found."), user("thanks"))
		refused := mock.Refused()
		mustAsk(t, p, req)
		if reasoningSent(mock) != 0 || mock.Refused() != refused+1 {
			t.Errorf("%d refusals, then %s", mock.Refused()-refused, mock.Last().Body)
		}
		req.Messages[1].Extra = valid
		mustAsk(t, p, req)
		if reasoningSent(mock) != 1 {
			t.Errorf("one refusal stopped all reasoning: %s", mock.Last().Body)
		}
	}
}

func TestStaleReasoningDoesNotCostTheRunningTurnsOwn(t *testing.T) {
	mock := modeltest.Start(t)
	p := provider(t, mock.ResponsesConfig())
	mock.Script(modeltest.Think("old").Call("find", `{"q":1}`), modeltest.Think("new").Call("find", `{"q":2}`))
	req := step(t, p, withTool())
	req.Messages[1].Extra = []byte(strings.Replace(string(req.Messages[1].Extra), "encrypted:", "x", 1))
	req.Messages = append(req.Messages, user("again"))
	mustAsk(t, p, step(t, p, req))
	if reasoningSent(mock) != 1 || mock.Refused() != 2 {
		t.Errorf("%d refusals, then %s", mock.Refused(), mock.Last().Body)
	}
}

func TestThinkingStoredWithoutAPrefixIsLeftOut(t *testing.T) {
	mock := modeltest.Start(t)
	called := assistant("", find("a"))
	called.Extra = []byte(`{"model":"mock-model","data":[{"type":"thinking","thinking":"hm","signature":"bound:old"}]}`)
	mustAsk(t, provider(t, mock.AnthropicConfig()), &model.Request{Messages: []model.Message{user("hi"), called, result("a", "1")}})
	wantInBody(t, mock, "thinking", false)
}

func TestHiddenThinkingIsNotIdle(t *testing.T) {
	t.Parallel()
	mock := modeltest.Start(t)
	for _, c := range []modeltest.Role{mock.AnthropicConfig(), mock.ResponsesConfig()} {
		c.IdleTimeout = jsonx.Duration(time.Second)
		p := provider(t, c)
		mock.Script(modeltest.Reply{}.ThinkFor(1500*time.Millisecond).Text("Done."), modeltest.Think("hm").Hang())
		if text, _ := mustAsk(t, p, hello); text != "Done." {
			t.Errorf("text = %q", text)
		}
		_, _, err := ask(t, p, hello)
		wantFault(t, err, fault.Timeout, "idleTimeout")
	}
}

func TestReasoningEffort(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		c.ReasoningEffort = "high"
		mustAsk(t, provider(t, c), hello)
		if mock.Last().Effort != "high" {
			t.Errorf("sent %s", mock.Last().Body)
		}
		mock.Enforce(modeltest.Rules{Efforts: []string{"low"}})
		p, advisor := advised(t, c)
		mustAsk(t, p, hello)
		mustAsk(t, p, hello)
		if mock.Last().Effort != "" || mock.Refused() != 1 || len(advisor.Adjustments()) != 1 {
			t.Errorf("%d refusals, then %s, with %q", mock.Refused(), mock.Last().Body, advisor.Adjustments())
		}
	})
}

func TestAnOldConfigWorksOnAModelThatReasons(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		mock.Enforce(modeltest.Rules{Efforts: []string{"none", "low"}})
		c.Temperature = new(0.2)
		c.MaxTokens = 500
		p := provider(t, c)
		mustAsk(t, p, withTool())
		refused := mock.Refused()
		mustAsk(t, p, withTool())
		if refused == 0 || mock.Refused() != refused {
			t.Errorf("%d refusals at first, and %d after a second request", refused, mock.Refused())
		}
	})
}

func TestToolsThatAreRefusedForReasoning(t *testing.T) {
	for _, c := range []struct {
		name, api, effort   string
		efforts             []string
		wantAPI, wantEffort string
		refusals            int
	}{
		{"no effort set", "", "", []string{"none", "low"}, "chat", "none", 1},
		{"an effort set", "chat", "low", []string{"none", "low"}, "chat", "none", 1},
		{"a model that always reasons", "", "low", []string{"low"}, "responses", "low", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			mock := modeltest.Start(t)
			mock.Enforce(modeltest.Rules{Efforts: c.efforts})
			config := mock.Config()
			config.API = c.api
			config.ReasoningEffort = c.effort
			p := provider(t, config)
			mustAsk(t, p, withTool())
			mustAsk(t, p, withTool())
			if last := mock.Last(); last.API != c.wantAPI || last.Effort != c.wantEffort || mock.Refused() != c.refusals {
				t.Errorf("%d refusals, then %s to %s", mock.Refused(), last.Body, last.API)
			}
			mustAsk(t, p, hello)
			if mock.Last().Effort != c.effort {
				t.Errorf("without tools: %s", mock.Last().Body)
			}
		})
	}
}

func TestAnthropicLeavesRoomToThink(t *testing.T) {
	mock := modeltest.Start(t)
	p := provider(t, mock.AnthropicConfig())
	mustAsk(t, p, hello)
	if mock.Last().MaxTokens != 32000 {
		t.Errorf("sent %s", mock.Last().Body)
	}
	mock.Enforce(modeltest.Rules{MaxOutputTokens: 8192})
	mustAsk(t, p, hello)
	mustAsk(t, p, hello)
	if mock.Last().MaxTokens != 4096 || mock.Refused() != 1 {
		t.Errorf("%d refusals, then %s", mock.Refused(), mock.Last().Body)
	}
	mock.Script(modeltest.Think("hm").Truncated())
	_, _, err := ask(t, p, hello)
	wantFault(t, err, fault.ModelError, "raise maxTokens")
}
