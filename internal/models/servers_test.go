package models_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func TestResponsesStreams(t *testing.T) {
	const (
		completed = `{"type":"response.completed","response":{}}`
		message   = `{"type":"message","content":[{"type":"output_text","text":"a"}]}`
		call      = `{"type":"function_call","call_id":"c","name":"f","arguments":"{\"x\":1}"}`
	)
	text := func(index, piece string) string {
		return `{"type":"response.output_text.delta","output_index":` + index + `,"delta":"` + piece + `"}`
	}
	itemDone := func(index, item string) string {
		return `{"type":"response.output_item.done","output_index":` + index + `,"item":` + item + `}`
	}
	one := []model.Call{{ID: "c", Name: "f", Arguments: `{"x":1}`}}
	for _, c := range []struct {
		name, body, text string
		calls            []model.Call
		failure          string
	}{
		{name: "two messages", text: "ab\n\ncd", body: sse(text("0", "a"), text("0", "b"), text("1", "c"), text("1", "d"), completed)},
		{name: "a refusal", text: "no", body: sse(`{"type":"response.refusal.delta","delta":"no"}`, completed)},
		{name: "unknown events", text: "a", body: sse(`{"type":"response.new","delta":{"a":1}}`, text("0", "a"), completed)},
		{name: "only whole items", text: "a", calls: one, body: sse(itemDone("0", message), itemDone("1", call), completed)},
		{name: "items only at the end", text: "a", calls: one,
			body: sse(text("0", "a"), `{"type":"response.completed","response":{"output":[`+message+`,`+call+`]}}`)},
		{name: "no streaming", text: "a", body: `{"object":"response","status":"completed","error":null,"output":[` + message + `]}`},
		{name: "an error event", failure: "boom", body: sse(`{"type":"error","code":"x","message":"boom"}`)},
		{
			name:    "a failed response",
			failure: "boom",
			body:    sse(`{"type":"response.failed","response":{"error":{"code":"x","message":"boom"}}}`),
		},
		{
			name:    "incomplete for no reason",
			text:    "a",
			failure: "incomplete",
			body:    sse(text("0", "a"), `{"type":"response.incomplete","response":{}}`),
		},
		{name: "no ending", text: "a", failure: "ended before", body: sse(text("0", "a"))},
	} {
		t.Run(c.name, func(t *testing.T) {
			mock := modeltest.Start(t)
			mock.Script(modeltest.Raw(c.body))
			text, reply, err := ask(t, provider(t, mock.ResponsesConfig()), hello)
			if c.failure != "" {
				wantFault(t, err, fault.ModelError, c.failure)
			} else if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(c.text, text) + cmp.Diff(c.calls, reply.Calls); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRepliesThatAreNoAnswer(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p := provider(t, c)
		for words, reply := range map[string]modeltest.Reply{
			"pause_turn":     modeltest.Call("find", `{}`).EndsWith("pause_turn"),
			"content filter": modeltest.Text("a").EndsWith("content_filter"),
			"holds no reply": modeltest.Raw(sse(`{"candidates":[{"text":"a"}]}`)),
		} {
			mock.Script(reply)
			_, _, err := ask(t, p, hello)
			wantFault(t, err, fault.ModelError, words)
		}
	})
}

func TestUsageOfOtherServers(t *testing.T) {
	mock := modeltest.Start(t)
	for _, usage := range []string{
		`"x_groq":{"id":"r","usage":{"prompt_tokens":30,"completion_tokens":4,"prompt_tokens_details":{"cached_tokens":20}}}`,
		`"usage":{"prompt_tokens":30,"completion_tokens":4,"prompt_cache_hit_tokens":20}`,
	} {
		mock.Script(modeltest.Raw(sse(say("a"), `{"choices":[{"delta":{},"finish_reason":"stop"}],`+usage+`}`, done)))
		_, got := mustAsk(t, provider(t, mock.Config()), hello)
		if got.InputTokens != 30 || got.OutputTokens != 4 || got.CachedTokens != 20 {
			t.Errorf("%s gave %+v", usage, got)
		}
	}
}

func TestMistralAndDeepSeekTakeAnotherModelsCalls(t *testing.T) {
	for _, rules := range []modeltest.Rules{{Mistral: true}, {DeepSeek: true}} {
		mock := modeltest.Start(t)
		mock.Enforce(rules)
		p := provider(t, mock.Config())
		req := &model.Request{Messages: []model.Message{
			user("hi"),
			assistant("", find("call_0123456789")),
			result("call_0123456789", "1"),
			user("well?"),
		}}
		mustAsk(t, p, req)
		mustAsk(t, p, req)
		if mock.Refused() != 1 {
			t.Errorf("%+v: %d refusals", rules, mock.Refused())
		}
	}
}

func TestARefusedSchemaIsSimplified(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{"ids":{"type":"array"},"$top":{}},"anyOf":[{"properties":{"email":{}}}]}`)
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p, advisor := advised(t, c)
		mustAsk(t, p, &model.Request{Messages: hello.Messages, Tools: []model.Tool{{Name: "find", Parameters: schema}}})
		sent := mock.Last().Tools[0].Parameters
		_, before := advisor.CheckSchema(schema)
		_, after := advisor.CheckSchema(sent)
		if mock.Refused() == 0 || !strings.Contains(string(sent), "email") || before == nil || after != nil {
			t.Errorf("%d refusals, then %s", mock.Refused(), sent)
		}
	})
}

func TestAChangeThatDidNotHelpIsNotLearnt(t *testing.T) {
	mock := modeltest.Start(t)
	mock.Handle(func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(string(r.Body), `"not"`) {
			return modeltest.Status(400, "Invalid schema for function 'set_temperature'")
		}
		return modeltest.Text("ok")
	})
	c := mock.Config()
	c.Temperature = new(0.5)
	tool := model.Tool{Name: "set_temperature", Parameters: json.RawMessage(`{"not":{"required":["a"]}}`)}
	mustAsk(t, provider(t, c), &model.Request{Messages: hello.Messages, Tools: []model.Tool{tool}})
	wantInBody(t, mock, `"temperature":0.5`, true)
}

func TestNoChangeIsLearntFromOneChat(t *testing.T) {
	mock := modeltest.Start(t)
	c := mock.AnthropicConfig()
	c.Temperature = new(0.5)
	p := provider(t, c)
	for _, words := range []string{
		"Timeout while downloading https://shop.example/temperature.png",
		"input length and `max_tokens` exceed context limit: 180000 + 32000 > 200000",
	} {
		mock.Script(modeltest.Status(400, words))
		_, _, err := ask(t, p, hello)
		wantFault(t, err, fault.ModelError, words)
	}
	if len(mock.Requests()) != 2 {
		t.Errorf("%d requests", len(mock.Requests()))
	}
}

func TestDenseTextLimitsOnlyItsOwnSession(t *testing.T) {
	var size models.LearntSize
	size.Remember(1, models.Fit{Limit: 1700, Estimated: 1500, Counted: 6000})
	if size.Limit(1) != 1700 || size.Limit(2) < 5000 || size.Limit(2) > 8192 {
		t.Errorf("the limits are %d and %d", size.Limit(1), size.Limit(2))
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	mock := modeltest.Start(t)
	p := provider(t, mock.Config())
	coded := modeltest.Raw(sse(`{"error":{"code":"context_length_exceeded","message":"No."}}`))
	for _, c := range []struct {
		reply modeltest.Reply
		want  *model.Refusal
	}{
		{coded, &model.Refusal{TooLong: true}},
		{modeltest.Status(400, "This model's maximum context length is 8192 tokens."), &model.Refusal{TooLong: true, ContextSize: 8192}},
		{
			modeltest.Status(500, "the request exceeds the available context size (4096 tokens)"),
			&model.Refusal{TooLong: true, ContextSize: 4096},
		},
		{modeltest.Status(413, "Too Large"), &model.Refusal{TooLong: true}},
		{modeltest.Status(400, "messages.3: bad"), &model.Refusal{NamesMessages: true}},
		{modeltest.Status(400, "Your credit balance is too low"), &model.Refusal{}},
		{modeltest.Status(500, "images are not supported"), &model.Refusal{}},
		{
			modeltest.Status(422, "`inputs` tokens + `max_new_tokens` must be <= 8193"),
			&model.Refusal{TooLong: true, ContextSize: 8193, NamesMessages: true},
		},
		{modeltest.Status(400, "exceeded model token limit"), &model.Refusal{TooLong: true}},
		{modeltest.Status(502, "no").Header("Retry-After", "3600"), &model.Refusal{MayBeOutage: true}},
		{modeltest.Reply{}.EndsWith("error"), &model.Refusal{MayBeOutage: true}},
		{modeltest.Status(401, "bad key"), nil},
		{modeltest.Status(429, "too many tokens in a minute").Header("Retry-After", "3600"), nil},
	} {
		mock.Script(c.reply)
		_, _, err := ask(t, p, hello)
		got, _ := errors.AsType[*model.Refusal](err)
		if got != nil {
			got = &model.Refusal{
				TooLong:       got.TooLong,
				ContextSize:   got.ContextSize,
				MayBeOutage:   got.MayBeOutage,
				NamesMessages: got.NamesMessages,
			}
		}
		if !fault.Is(err, fault.ModelError) || (got == nil) != (c.want == nil) || got != nil && *got != *c.want {
			t.Errorf("%v: got %#v, want %#v", err, got, c.want)
		}
	}
}

func TestExamplesNameTheDefaultModels(t *testing.T) {
	name := regexp.MustCompile(`\b(gpt|claude)-[\w.-]*\w`)
	project := os.DirFS("../..")
	named := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "deploy/*/*.yaml"} {
		files, _ := fs.Glob(project, pattern)
		for _, file := range files {
			content, err := fs.ReadFile(project, file)
			if err != nil {
				t.Fatal(err)
			}
			for _, found := range name.FindAllString(string(content), -1) {
				named++
				if found != models.DefaultOpenAIModel && found != models.DefaultAnthropicModel {
					t.Errorf("%s names %s", file, found)
				}
			}
		}
	}
	if named == 0 {
		t.Error("no example names a model")
	}
}
