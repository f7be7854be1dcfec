package models_test

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/test/testenv"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may choose another
	testenv.Parallelism(12)
	goleak.VerifyTestMain(m)
}

func provider(t testing.TB, c modeltest.Role) *models.Role {
	t.Helper()
	return modeltest.Open(t, map[string]modeltest.Role{"default": c}).Chain("")[0]
}

func advised(t testing.TB, c modeltest.Role) (*models.Role, models.Advisor) {
	t.Helper()
	roles := modeltest.Open(t, map[string]modeltest.Role{"default": c})
	advisor, ok := roles.Advisor("default")
	if !ok {
		t.Fatal("the provider is no Advisor")
	}
	return roles.Chain("")[0], advisor
}

func user(text string) model.Message { return model.Message{Role: model.RoleUser, Text: text} }

var hello = &model.Request{Messages: []model.Message{user("hi")}}

func ask(t *testing.T, p *models.Role, req *model.Request) (string, model.Reply, error) {
	t.Helper()
	var pieces []string // kept apart, to show that a later token leaves them alone
	reply, err := p.Stream(t.Context(), req, func(piece string) {
		if piece == "" || !utf8.ValidString(piece) {
			t.Errorf("got the piece %q", piece)
		}
		pieces = append(pieces, piece)
	})
	return strings.Join(pieces, ""), reply, err
}

func mustAsk(t *testing.T, p *models.Role, req *model.Request) (string, model.Reply) {
	t.Helper()
	text, reply, err := ask(t, p, req)
	if err != nil {
		t.Fatal(err)
	}
	return text, reply
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("error = %v, want %s with %q", err, code, words)
	}
}

func eachProvider(t *testing.T, test func(*testing.T, *modeltest.Server, modeltest.Role)) {
	for name, config := range modeltest.APIs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mock := modeltest.Start(t)
			test(t, mock, config(mock))
		})
	}
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func say(text string) string { return delta(`"content":"` + text + `"`) }

func calls(entries string) string { return delta(`"tool_calls":[` + entries + `]`) }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

const done = "[DONE]"

func TestCompatibleServers(t *testing.T) {
	two := []model.Call{{Name: "f", Arguments: `{"x":1}`}, {Name: "f", Arguments: `{"x":2}`}}
	for _, c := range []struct {
		name, body, text string
		calls            []model.Call
		failure          string
	}{
		{
			name: "no choices, no delta",
			text: "ab",
			body: sse(`{"choices":[]}`, say("a"), `{"choices":[{"content_filter_results":{}}]}`, say("b"), done),
		},
		{name: "only a finish reason", text: "a", body: sse(say("a"), finish("stop"))},
		{name: "text in the last event", text: "ab", body: sse(say("a"), `{"choices":[{"delta":{"content":"b"},"finish_reason":"stop"}]}`)},
		{
			name: "comments, CRLF, no space, no last line break",
			text: "a",
			body: ": PROCESSING\r\n\r\ndata:" + say("a") + "\r\n\r\ndata:[DONE]",
		},
		{name: "no blank lines", text: "ab", body: "data: " + say("a") + "\ndata: " + say("b") + "\ndata: [DONE]\n"},
		{name: "an event over two lines", text: "a", body: "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"a\"}}]}\n\n" + sse(done)},
		{
			name: "reasoning",
			text: "a",
			body: sse(delta(`"reasoning":"hm"`), delta(`"content":null,"reasoning_content":"hm"`), say("a"), done),
		},
		{
			name: "content in parts",
			text: "a",
			body: sse(delta(`"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"a"}]`), done),
		},
		{name: "a refusal", text: "no", body: sse(delta(`"refusal":"no"`), done)},
		{
			name: "escapes",
			text: "a\n\"é📦\\\b",
			body: sse(say("a"), say(`\n\"`), say(`\u00e9`), say(`\ud83d\udce6`), say(`\\`), say(`\b`), done),
		},
		{name: "invalid UTF-8", text: "a\uFFFD", body: sse(say("a"), say("\xff"), done)},
		{name: "no streaming", text: "a", body: "{\n\"choices\":[{\"message\":{\"content\":\"a\"},\"finish_reason\":\"stop\"}]\n}"},

		{name: "interleaved calls", calls: two, body: sse(
			calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}},`+
				`{"index":1,"id":"b","function":{"name":"f","arguments":"{\"x\""}}`),
			calls(`{"index":0,"function":{"arguments":":1}"}}`),
			calls(`{"index":1,"id":"","function":{"name":"","arguments":":2}"}}`),
			done,
		)},
		{name: "two ids, no index, finishing with stop", calls: two, body: sse(
			calls(`{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}}`),
			calls(`{"id":"b","function":{"name":"f","arguments":"{\"x\""}}`),
			calls(`{"function":{"arguments":":2}"}}`),
			finish("stop"),
		)},
		{name: "two ids, one index, repeated names", calls: two, body: sse(
			calls(`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}}`),
			calls(`{"index":0,"id":"b","function":{"name":"f","arguments":"{\"x\":2}"}}`),
			calls(`{"index":0,"id":"a","function":{"name":"f","arguments":":1}"}}`),
			done,
		)},
		{name: "no ids, arguments as objects", calls: two, body: sse(
			calls(`{"function":{"name":"f","arguments":{"x":1}}},{"function":{"name":"f","arguments":{"x":2}}}`), done)},
		{
			name:  "no arguments",
			calls: []model.Call{{Name: "f", Arguments: "{}"}},
			body:  sse(calls(`{"id":"a","function":{"name":"f"}}`), done),
		},
		{
			name:  "cut before the arguments",
			calls: []model.Call{{Name: "f"}},
			body:  sse(calls(`{"id":"a","function":{"name":"f"}}`), finish("length")),
		},

		{name: "an error after text", text: "a", failure: "boom", body: sse(say("a"), `{"error":{"message":"boom","code":500}}`)},
		{name: "an error as a string", failure: "boom", body: sse(`{"error":"boom"}`)},
		{name: "an error in an array", failure: "boom", body: `[{"error":{"message":"boom"}}]`},
		{name: "an error field", failure: "boom", body: "error: {\"message\":\"boom\"}\n\n"},
		{name: "finishing with error", text: "a", failure: "reported an error", body: sse(say("a"), finish("error"))},
		{name: "a content filter", text: "a", failure: "content filter", body: sse(say("a"), finish("content_filter"))},
		{
			name:    "an abnormal finish",
			text:    "a",
			failure: `"insufficient_system_resource"`,
			body:    sse(say("a"), finish("insufficient_system_resource"), done),
		},
		{
			name:    "a malformed call",
			failure: "MALFORMED_FUNCTION_CALL",
			body:    sse(finish("function_call_filter: MALFORMED_FUNCTION_CALL"), done),
		},
		{name: "another word for stop", text: "a", body: sse(say("a"), finish("EOS"), done)},
		{
			name:    "an error in x_groq",
			text:    "a",
			failure: "over capacity",
			body:    sse(say("a"), `{"choices":[],"x_groq":{"error":"over capacity"}}`, done),
		},
		{name: "a model that says nothing", body: sse(say(""), finish("stop"), done)},
		{name: "only reasoning", failure: "raise maxTokens", body: sse(delta(`"reasoning":"hm"`), finish("length"), done)},
		{name: "only the end", failure: "holds no reply", body: sse(done)},
		{name: "another API's events", failure: "holds no reply", body: sse(`{"type":"response.output_text.delta","delta":"a"}`, done)},
		{name: "legacy completions", failure: "holds no reply", body: sse(`{"choices":[{"text":"a","finish_reason":"stop"}]}`, done)},
		{name: "another API's body", failure: "holds no reply", body: `{"message":{"content":"a"},"done":true}`},
		{name: "no ending", text: "a", failure: "ended before", body: sse(say("a"))},
		{name: "half an event", text: "a", failure: "ended before", body: sse(say("a")) + `data: {"choi`},
		{name: "broken JSON", text: "a", failure: "malformed", body: sse(say("a"), `{"choices":}`, done)},
		{name: "a web page", failure: "check baseUrl", body: "<!doctype html>\n<p>Hello"},
		{name: "an endless line", failure: "an event of more than", body: "data: " + strings.Repeat("x", 3<<20)},
		{name: "endless arguments", failure: "tool arguments of more than",
			body: strings.Repeat(sse(calls(`{"index":0,"function":{"arguments":"`+strings.Repeat("x", 64<<10)+`"}}`)), 17)},
	} {
		t.Run(c.name, func(t *testing.T) {
			mock := modeltest.Start(t)
			mock.Script(modeltest.Raw(c.body))
			text, reply, err := ask(t, provider(t, mock.Config()), hello)
			if c.failure != "" {
				wantFault(t, err, fault.ModelError, c.failure)
			} else if err != nil {
				t.Fatal(err)
			}
			if text != c.text {
				t.Errorf("text = %q, want %q", text, c.text)
			}
			if diff := cmp.Diff(c.calls, reply.Calls, cmpopts.IgnoreFields(model.Call{}, "ID")); diff != "" {
				t.Error(diff)
			}
			if len(reply.Calls) == 2 && reply.Calls[0].ID == reply.Calls[1].ID {
				t.Errorf("both calls have the id %q", reply.Calls[0].ID)
			}
		})
	}
}

func TestOneByteAtATime(t *testing.T) {
	var pieces []string
	for _, b := range []byte(sse(say("Grüße "), say("東京 "), say("📦"), done)) {
		pieces = append(pieces, string([]byte{b}))
	}
	mock := modeltest.Start(t)
	mock.Script(modeltest.Raw(pieces...))
	if text, _ := mustAsk(t, provider(t, mock.Config()), hello); text != "Grüße 東京 📦" {
		t.Errorf("text = %q", text)
	}
}

func TestReply(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		long := strings.Repeat("Grüße <\"東京\"> 📦\n", 100)
		const cut = `{"order":"A7","cents":12`
		mock.Script(modeltest.Text(long).Call("find", `{"q":"é"}`).Call("refund", cut).Truncated().Usage(30, 40).Cached(20))
		text, reply := mustAsk(t, provider(t, c), hello)
		want := model.Reply{
			Model:        modeltest.ModelName,
			Truncated:    true,
			InputTokens:  30,
			OutputTokens: 40,
			CachedTokens: 20,
			Calls: []model.Call{
				{ID: "call_1", Name: "find", Arguments: `{"q":"é"}`},
				{ID: "call_2", Name: "refund", Arguments: cut},
			},
		}
		if diff := cmp.Diff(want, reply) + cmp.Diff(long, text); diff != "" {
			t.Error(diff)
		}
	})
}

func TestFailuresAfterOutputAreNotRetried(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p := provider(t, c)
		for words, reply := range map[string]modeltest.Reply{
			"boom":         modeltest.Text("So far").Error("boom"),
			"ended before": modeltest.Text("So far").Drop(),
			"Overloaded": modeltest.Text("So far").
				Raw(sse(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)),
		} {
			mock.Script(reply)
			text, _, err := ask(t, p, hello)
			wantFault(t, err, fault.ModelError, words)
			if text != "So far" {
				t.Errorf("text = %q", text)
			}
		}
		if n := len(mock.Requests()); n != 3 {
			t.Errorf("%d requests, want 3", n)
		}
	})
}

func TestRetries(t *testing.T) {
	t.Parallel()
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p := provider(t, c)
		mock.Script(
			modeltest.Status(http.StatusTooManyRequests, "slow down").Header("Retry-After-Ms", "400").Header("Retry-After", "3600"),
			modeltest.Raw(sse(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)),
		)
		start := time.Now()
		if text, _ := mustAsk(t, p, hello); text != modeltest.DefaultText || time.Since(start) < 800*time.Millisecond {
			t.Errorf("got %q after %s", text, time.Since(start))
		}
		for _, c := range []struct {
			status     int
			retryAfter string
			requests   int
		}{{529, "0", 3}, {408, time.Now().UTC().Format(http.TimeFormat), 3}, {429, "3600", 1}, {400, "0", 1}, {307, "0", 1}} {
			before := len(mock.Requests())
			mock.Handle(func(modeltest.Request) modeltest.Reply {
				return modeltest.Status(c.status, "no").Header("Retry-After", c.retryAfter).Header("Location", mock.URL+"/messages")
			})
			_, _, err := ask(t, p, hello)
			wantFault(t, err, fault.ModelError, "HTTP "+strconv.Itoa(c.status))
			if n := len(mock.Requests()) - before; n != c.requests {
				t.Errorf("status %d: %d requests, want %d", c.status, n, c.requests)
			}
		}
	})
}

func TestIdleTimeout(t *testing.T) {
	t.Parallel()
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		c.IdleTimeout = jsonx.Duration(time.Second)
		p := provider(t, c)
		var steady modeltest.Reply // longer in all than the timeout
		for range 60 {
			steady = steady.Tokens("a").Pause(20 * time.Millisecond)
		}
		mock.Script(modeltest.Tokens("a").Hang(), modeltest.Wait(modeltest.NewGate()), steady)
		for range 2 {
			_, _, err := ask(t, p, hello)
			wantFault(t, err, fault.Timeout, "idleTimeout")
		}
		if text, _ := mustAsk(t, p, hello); len(text) != 60 || mock.Abandoned() != 2 {
			t.Errorf("got %q, with %d requests closed", text, mock.Abandoned())
		}
	})
}

func TestServerThatNeverCloses(t *testing.T) {
	t.Parallel()
	mock := modeltest.Start(t)
	p := provider(t, mock.Config())
	for _, ending := range []string{done, finish("stop")} {
		gate := modeltest.NewGate()
		mock.Script(modeltest.Raw(sse(say("a"), ending)).Wait(gate))
		if text, _ := mustAsk(t, p, hello); text != "a" {
			t.Errorf("text = %q", text)
		}
		gate.AwaitAbandoned(t)
	}
}

func TestCancel(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		gate := modeltest.NewGate()
		why := errors.New("the user cancelled")
		mock.Script(modeltest.Tokens("a", "b").Wait(gate))
		ctx, cancel := context.WithCancelCause(t.Context())
		var got []string
		_, err := provider(t, c).Stream(ctx, hello, func(piece string) {
			got = append(got, piece)
			gate.AwaitReached(t)
			cancel(why)
		})
		if !errors.Is(err, why) || !slices.Equal(got, []string{"a"}) {
			t.Errorf("got %q and %v", got, err)
		}
		gate.AwaitAbandoned(t)
	})
}

func TestConnectionsAreReused(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		p := provider(t, c)
		for range 100 {
			ctx, cancel := context.WithCancel(t.Context())
			if _, err := p.Stream(ctx, hello, func(string) {}); err != nil {
				t.Fatal(err)
			}
			cancel()
		}
		if n := mock.Connections(); n > 25 {
			t.Errorf("100 replies took %d connections", n)
		}
	})
}

func TestErrorsHoldNoSecret(t *testing.T) {
	eachProvider(t, func(t *testing.T, mock *modeltest.Server, c modeltest.Role) {
		c.Headers = map[string]string{"X-Gateway": "Bearer gw-0123456789"}
		echo := "bad key " + modeltest.APIKey + " or gw-0123456789"
		p := provider(t, c)
		for _, reply := range []modeltest.Reply{
			modeltest.Status(http.StatusUnauthorized, echo),
			modeltest.Status(http.StatusUnauthorized, strings.Repeat("x", 550)+echo),
			modeltest.Text("a").Error(echo),
			modeltest.Raw(sse(`{"a":` + modeltest.APIKey + `}`)),
			modeltest.Raw(sse(`{"choices":"` + modeltest.APIKey + `","index":"` + modeltest.APIKey + `"}`)),
		} {
			mock.Script(reply)
			_, _, err := ask(t, p, hello)
			if err == nil || strings.Contains(err.Error(), "sk-m") || strings.Contains(err.Error(), "012345") {
				t.Errorf("error = %v", err)
			}
		}
	})
}
