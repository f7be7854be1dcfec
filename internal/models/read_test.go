package models

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// wireFormats write text events as the real servers do, padding included.
var wireFormats = []struct {
	name    string
	request wireRequest
	event   string // takes the text as JSON, and the padding
	padding string
	end     string
}{
	{"openai", &completionsRequest{}, `data: {"id":"chatcmpl-Cx1","object":"chat.completion.chunk","created":1790000000,"model":"m","service_tier":"default",` +
		`"system_fingerprint":"fp_1","choices":[{"index":0,"delta":{"content":%s},"logprobs":null,"finish_reason":null}],"usage":null,"obfuscation":"%s"}`,
		"x", "[DONE]"},
	{"spaced", &completionsRequest{}, `data: {"choices": [{"delta": {"role": "assistant", "content": %s}, "finish_reason": null}]}%s`, "", "[DONE]"},
	{"responses", &responsesRequest{}, "event: response.output_text.delta\n" + `data: {"type":"response.output_text.delta","content_index":0,` +
		`"delta":%s,"item_id":"msg_1","logprobs":[],"obfuscation":"%s","output_index":0,"sequence_number":NUMBER}`,
		"x", `{"type":"response.completed","response":{}}`},
	{"anthropic", newAnthropicRequest(&Config{}, &Request{}, 0), "event: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%s}%s}`,
		" ", `{"type":"message_stop"}`},
}

// reader returns a function that reads a response of these tokens, each a JSON string.
func reader(format int, tokens []string) func(onText func(string)) error {
	f := wireFormats[format]
	var body []byte
	for i, token := range tokens {
		event := strings.Replace(f.event, "NUMBER", strconv.Itoa(i), 1)
		body = fmt.Appendf(body, event+"\n\n", token, strings.Repeat(f.padding, i%7))
	}
	body = fmt.Appendf(body, "data: %s\n\n", f.end)
	return func(onText func(string)) error {
		out := &output{onText: onText, watch: startWatchdog(time.Hour, func(error) {})}
		defer out.watch.stop()
		events := newEventReader(bytes.NewReader(body))
		defer events.release()
		return readReply(context.Background(), events, f.request.newDecoder(out), out)
	}
}

func words(count int) (tokens []string) {
	for i := range count {
		tokens = append(tokens, []string{`" the"`, `"\":\"a"`, `"ü.\n"`, `"word"`}[i%4])
	}
	return tokens
}

func TestTemplateAgreesWithDecoder(t *testing.T) {
	parts := rapid.SampledFrom([]string{"a", " ", "東", "}", `\"`, `\\`, `\/`, `\n`, `\f`, `\u00e9`, `\u0000`, `\ud83d\udce6`, `\"content\":\"`, `\"obfuscation\":\"`, `\"sequence_number\":1`})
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
		read := reader(rapid.IntRange(0, len(wireFormats)-1).Draw(t, "format"), tokens)
		if err := read(func(piece string) { got += piece }); err != nil || got != want {
			t.Fatalf("got %q and %v, want %q", got, err, want)
		}
	})
}

func TestTokensShareAllocations(t *testing.T) {
	for i, f := range wireFormats {
		read := reader(i, words(16_000))
		allocations := testing.AllocsPerRun(2, func() {
			if err := read(func(string) {}); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 250 {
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
				read := reader(i, words(count))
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
