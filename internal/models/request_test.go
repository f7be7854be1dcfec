package models_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func assistant(text string, calls ...model.Call) model.Message {
	return model.Message{Role: model.RoleAssistant, Text: text, Calls: calls}
}

func result(id, text string) model.Message {
	return model.Message{Role: model.RoleTool, CallID: id, Text: text}
}

func find(id string) model.Call { return model.Call{ID: id, Name: "find", Arguments: `{"q":1}`} }

func wantInBody(t *testing.T, mock *modeltest.Server, part string, want bool) {
	t.Helper()
	if body := string(mock.Last().Body); strings.Contains(body, part) != want {
		t.Errorf("%s in the request: want %t, got %s", part, want, body)
	}
}

func TestRequestArrivesWhole(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		req := &model.Request{
			System: "Be brief.", Context: "<turn_context>It is noon.</turn_context>", ForceTool: "find",
			Tools: []model.Tool{{Name: "find", Description: "Finds.", Parameters: json.RawMessage(`{"type":"object","properties":{}}`)}},
			Messages: []model.Message{
				{Role: model.RoleUser, Text: "this", Images: []string{"https://shop.example/a.png", "data:image/png;base64,AAAA"}},
				assistant("One moment.", find("a"), find("b")), result("a", "1"), result("b", "2"), user("and?"),
			},
		}
		c.APIKey += "\n"
		mustAsk(t, provider(t, c), req)
		got := mock.Last()
		arrived := &model.Request{
			System:    got.System,
			Context:   strings.TrimSpace(got.Context),
			Messages:  got.Messages,
			Tools:     got.Tools,
			ForceTool: got.ForceTool,
		}
		ids := cmp.Options{cmpopts.IgnoreFields(model.Call{}, "ID"), cmpopts.IgnoreFields(model.Message{}, "CallID")}
		if diff := cmp.Diff(req, arrived, ids); diff != "" {
			t.Error(diff)
		}
		if calls := got.Messages[1].Calls; calls[0].ID != got.Messages[2].CallID || calls[1].ID != got.Messages[3].CallID {
			t.Errorf("the results do not answer their own calls: %s", got.Body)
		}
		if key := got.Header.Get("X-Api-Key") + strings.TrimPrefix(got.Header.Get("Authorization"), "Bearer "); key != modeltest.APIKey {
			t.Errorf("key = %q", key)
		}
	})
}

// The mock fails the test if it refuses any of these.
func TestAwkwardHistoriesAreMadeValid(t *testing.T) {
	long := strings.Repeat("é:", 30)
	histories := [][]model.Message{
		nil,
		{assistant("Welcome."), user("hi")},
		{user("hi"), assistant("Hello. ")},
		{
			user(" "), assistant(""), user("a"), user(""), user("b"),
			assistant("\n"), assistant("c"), assistant("", find("x")), result("x", ""),
		},
		{
			assistant("", find("0"), find("0")), result("0", "a"), result("0", "b"),
			assistant("", find("0"), find(long)), result(long, "d"), result("0", "c"),
		},
		{user("hi"), assistant("", model.Call{ID: "a", Name: "multi_tool_use.parallel", Arguments: `{"cents":12`}), result("a", "cut off")},
		{{Role: model.RoleUser, Images: []string{"data:image/svg+xml,<svg/>"}}},
	}
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p := provider(t, c)
		for _, history := range histories {
			for _, tools := range [][]model.Tool{nil, {{Name: "other"}}} {
				req := &model.Request{Messages: history, Tools: tools, ForceTool: "absent"}
				before := string(jsonx.Must(req))
				mustAsk(t, p, req)
				if string(jsonx.Must(req)) != before {
					t.Errorf("the request was changed from %s", before)
				}
				if got := mock.Last().ToolNames(); len(got) != len(tools) {
					t.Errorf("tools on offer = %q", got)
				}
				for _, m := range history {
					if text := strings.TrimSpace(m.Text); !mock.Last().Contains(text) {
						t.Errorf("%q was lost from %s", text, mock.Last().Body)
					}
				}
			}
		}
	})
}

func TestMockRefusesUnpairedCalls(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		requests := []*model.Request{
			{Messages: []model.Message{user("a"), assistant("", find("x"))}},
			{Messages: []model.Message{user("a"), assistant("", find("x")), user("b"), result("x", "1")}},
			{Messages: []model.Message{user("a"), assistant("", find("x")), result("x", "1"), result("x", "2")}},
			{Messages: hello.Messages, Tools: []model.Tool{{Name: "a.b"}}},
		}
		for i, req := range requests {
			if _, _, err := ask(t, provider(t, c), req); err == nil || mock.Refused() != i+1 {
				t.Errorf("request %d: error %v after %d refusals", i, err, mock.Refused())
			}
		}
	})
}

func TestBaseURLs(t *testing.T) {
	mock := modeltest.Start(t)
	root := strings.TrimSuffix(mock.URL, "/v1")
	for _, c := range []struct{ provider, base, want, header string }{
		{"openai", "/v1/", "/v1/chat/completions", "Authorization"},
		{"", "/v1/chat/completions", "/v1/chat/completions", "Authorization"},
		{"openai", "/openai/deployments/x?api-version=1", "/openai/deployments/x/chat/completions?api-version=1", "Api-Key"},
		{"", "/v1/responses", "/v1/chat/completions", "Authorization"},
		{"anthropic", "", "/v1/messages", "X-Api-Key"},
	} {
		mustAsk(t, provider(t, modeltest.Role{Provider: c.provider, BaseURL: root + c.base, APIKey: "key-1234", Model: "m"}), hello)
		if got := mock.Last(); got.URL.String() != c.want || got.Header.Get(c.header) == "" {
			t.Errorf("%s went to %s with %v", c.base, got.URL, got.Header)
		}
	}
}

func TestRefusedParametersAreLearnt(t *testing.T) {
	refusals := map[string]string{
		`"max_tokens"`:     "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
		`"stream_options"`: "Unrecognized request argument supplied: stream_options",
		`"temperature"`:    "Unsupported value: 'temperature'",
		`"tool_choice"`:    "tool_choice is not supported",
	}
	mock := modeltest.Start(t)
	mock.Handle(func(r modeltest.Request) modeltest.Reply {
		for key, message := range refusals {
			if strings.Contains(string(r.Body), key) {
				return modeltest.Status(http.StatusBadRequest, message)
			}
		}
		if !strings.Contains(string(r.Body), "skip_thought_signature_validator") {
			return modeltest.Status(http.StatusBadRequest, "Function call is missing a thought_signature")
		}
		if r.Messages[0].Role != model.RoleUser {
			return modeltest.Status(http.StatusBadRequest, "Conversation roles must alternate")
		}
		return modeltest.Text("ok")
	})
	c := mock.Config()
	c.MaxTokens = 99
	c.Temperature = new(0.5)
	p := provider(t, c)
	req := &model.Request{
		Messages:  []model.Message{assistant("", find("a")), result("a", "1"), user("and?")},
		Tools:     []model.Tool{{Name: "find"}},
		ForceTool: "find",
	}
	mustAsk(t, p, req)
	mustAsk(t, p, req)
	wantInBody(t, mock, `"max_completion_tokens":99`, true)
	if n := len(mock.Requests()); n != 8 {
		t.Errorf("%d requests, want 6 refused and 2 answered", n)
	}
}

func TestSignaturesGoBackToTheirModel(t *testing.T) {
	block := func(kind, rest string) string { return `{"type":"content_block_` + kind + `",` + rest + `}` }
	for _, c := range []struct{ provider, body, want string }{
		{"openai", sse(calls(`{"id":"a","function":{"name":"find"},"extra_content":{"google":{"thought_signature":"SIG"}}}`), done),
			`"extra_content":{"google":{"thought_signature":"SIG"}}`},
		{"openai", sse(delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"h"}]`),
			delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"m","signature":"SIG"}]`),
			calls(`{"id":"a","function":{"name":"find"}}`), done),
			`"reasoning_details":[{"index":0,"signature":"SIG","text":"hm","type":"reasoning.text"}]`},
		{"anthropic", sse(block("start", `"index":0,"content_block":{"type":"thinking","thinking":""}`),
			block("delta", `"index":0,"delta":{"type":"thinking_delta","thinking":"hm"}`),
			block("delta", `"index":0,"delta":{"type":"signature_delta","signature":"SIG"}`),
			block("start", `"index":1,"content_block":{"type":"tool_use","id":"a","name":"find","input":{}}`), `{"type":"message_stop"}`),
			`"content":[{"type":"thinking","thinking":"hm","signature":"SIG"},{"type":"tool_use"`},
	} {
		mock := modeltest.Start(t)
		mock.Script(modeltest.Raw(c.body))
		config := modeltest.Role{Provider: c.provider, BaseURL: mock.URL, Model: "signer"}
		tools := []model.Tool{{Name: "find"}}
		text, reply := mustAsk(t, provider(t, config), &model.Request{Tools: tools, Messages: hello.Messages})
		answer := model.Message{Role: model.RoleAssistant, Text: text, Calls: reply.Calls, Extra: reply.Extra}
		next := &model.Request{Tools: tools, Messages: []model.Message{user("hi"), answer, result("a", "1")}}
		mustAsk(t, provider(t, config), next)
		wantInBody(t, mock, c.want, true)
		config.Model = "another"
		mustAsk(t, provider(t, config), next)
		wantInBody(t, mock, "SIG", false)
	}
}
