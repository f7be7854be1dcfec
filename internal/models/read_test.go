package models_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/modeltest"
)

// wireFormats write text events as the real servers do, padding included.
var wireFormats = []struct {
	name    string
	role    modeltest.Role
	event   string // takes the text as JSON, and the padding
	padding string
	end     string
}{
	{
		name: "openai",
		event: `data: {"id":"chatcmpl-Cx1","object":"chat.completion.chunk","created":1790000000,"model":"m",` +
			`"service_tier":"default","system_fingerprint":"fp_1","choices":[{"index":0,"delta":{"content":%s},` +
			`"logprobs":null,"finish_reason":null}],"usage":null,"obfuscation":"%s"}`,
		padding: "x",
		end:     "[DONE]",
	},
	{
		name:  "spaced",
		event: `data: {"choices": [{"delta": {"role": "assistant", "content": %s}, "finish_reason": null}]}%s`,
		end:   "[DONE]",
	},
	{
		name: "responses",
		role: modeltest.Role{API: modeltest.APIResponses},
		event: "event: response.output_text.delta\n" + `data: {"type":"response.output_text.delta","content_index":0,` +
			`"delta":%s,"item_id":"msg_1","logprobs":[],"obfuscation":"%s","output_index":0,"sequence_number":NUMBER}`,
		padding: "x",
		end:     `{"type":"response.completed","response":{}}`,
	},
	{
		name: "anthropic",
		role: modeltest.Role{Provider: "anthropic"},
		event: "event: content_block_delta\n" +
			`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}%s}`,
		padding: " ",
		end:     `{"type":"message_stop"}`,
	},
}

// A replayer answers every request with the same body.
type replayer struct {
	format int
	role   *models.Role
	body   atomic.Pointer[[]byte]
}

func newReplayer(t testing.TB, format int) *replayer {
	r := &replayer{format: format}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		body := *r.body.Load()
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body) // the reader reports a failure
	}))
	t.Cleanup(server.Close)

	role := wireFormats[format].role
	role.BaseURL = server.URL
	role.Model = "m"
	r.role = provider(t, role)
	return r
}

// reader returns a function that reads a response of these tokens, each a JSON string.
func (r *replayer) reader(tokens []string) func(onText func(string)) error {
	f := wireFormats[r.format]
	var body []byte
	for i, token := range tokens {
		event := strings.Replace(f.event, "NUMBER", strconv.Itoa(i), 1)
		body = fmt.Appendf(body, event+"\n\n", token, strings.Repeat(f.padding, i%7))
	}
	body = fmt.Appendf(body, "data: %s\n\n", f.end)
	r.body.Store(&body)
	return func(onText func(string)) error {
		_, err := r.role.Stream(context.Background(), hello, onText)
		return err
	}
}

func words(count int) (tokens []string) {
	for i := range count {
		tokens = append(tokens, []string{`" the"`, `"\":\"a"`, `"ü.\n"`, `"word"`}[i%4])
	}
	return tokens
}

func TestTemplateAgreesWithDecoder(t *testing.T) {
	parts := rapid.SampledFrom([]string{
		"a", " ", "東", "}", `\"`, `\\`, `\/`, `\n`, `\f`, `\u00e9`, `\u0000`, `\ud83d\udce6`,
		`\"content\":\"`, `\"obfuscation\":\"`, `\"sequence_number\":1`,
	})
	var replayers []*replayer
	for format := range wireFormats {
		replayers = append(replayers, newReplayer(t, format))
	}
	rapid.Check(t, func(t *rapid.T) {
		tokens := []string{`"a"`} // a reply with no text is an error
		want := "a"
		got := ""
		for _, token := range rapid.SliceOf(rapid.SliceOfN(parts, 0, 4)).Draw(t, "tokens") {
			quoted := `"` + strings.Join(token, "") + `"`
			text := ""
			if err := jsonx.Unmarshal([]byte(quoted), &text); err != nil {
				t.Fatal(err)
			}
			tokens = append(tokens, quoted)
			want = want + text
		}
		read := replayers[rapid.IntRange(0, len(replayers)-1).Draw(t, "format")].reader(tokens)
		if err := read(func(piece string) { got += piece }); err != nil || got != want {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	})
}

func TestTokensShareAllocations(t *testing.T) {
	for i, f := range wireFormats {
		read := newReplayer(t, i).reader(words(16_000))
		allocations := testing.AllocsPerRun(2, func() {
			if err := read(func(string) {}); err != nil {
				t.Fatal(err)
			}
		})
		const ofTheRequest = 200 // at both its ends
		if allocations > 250+ofTheRequest {
			t.Errorf("%s: 16,000 tokens took %v allocations", f.name, allocations)
		}
	}
}

// BenchmarkRead reads replies in 4-byte tokens. Four times the size should be four times the work.
func BenchmarkRead(b *testing.B) {
	for i, f := range wireFormats {
		for _, kilobytes := range []int{16, 64} {
			b.Run(fmt.Sprintf("%s/%dKB", f.name, kilobytes), func(b *testing.B) {
				count := kilobytes << 8
				read := newReplayer(b, i).reader(words(count))
				b.ReportAllocs()
				for b.Loop() {
					if err := read(func(string) {}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/token")
			})
		}
	}
}
