package follow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/internal/base/settled"
	"github.com/turnway/turnway/sanitize"
)

// A collector puts messages together as a client does, and fails on a call out of order.
type collector struct {
	NopEncoder
	t        *testing.T
	messages []string
	open     string
}

func (c *collector) Text(text Text) {
	if text.MID != c.open || text.Delta == "" {
		c.t.Fatalf("got %+v while %q is open", text, c.open)
	}
	c.messages[len(c.messages)-1] += text.Delta
}

func (c *collector) Event(event Event) {
	end, isEnd := event.(TextEnd)
	if end.MID != c.open || isEnd && c.open == "" {
		c.t.Fatalf("got %+v while %q is open", event, c.open)
	}
	c.open = ""
	switch event := event.(type) {
	case TextStart:
		c.open = event.MID
		c.messages = append(c.messages, "")
	case UIMessage:
		c.messages = append(c.messages, string(event.Item))
	}
}

// A playback writes a model's outputs to the sanitizer, and gives its settled snapshots to an appender.
type playback struct {
	collector
	turn     *sanitize.Turn
	appender appender
}

func newPlayback(t *testing.T, channel string, plain bool) *playback {
	policy := sanitize.Policy{Channel: sanitize.ChannelOf(channel), AllowedURLs: []string{"https://shop.example"}}
	return &playback{collector: collector{t: t}, turn: sanitize.NewTurn(policy, sanitize.TurnOptions{ID: turnID, Plain: plain})}
}

func (p *playback) read() error {
	if !settled.Turn(p.turn) {
		return nil
	}
	return p.appender.advance(p, turnID, p.turn.AppendSnapshot(nil), math.MaxInt)
}

var markdownPieces = []string{
	"word ", `"`, "\t", "é😀", "\n", "\n\n", "**", "`", "```\n", "    ", "> ", "- ", "|", "|-|-|\n",
	"<b>", "\\", "!", "[", "]", "(", ")", ":",
	"[a]", "[a][b]", "![a]", "[b][]", "x[0]", "[a](https://shop.example/a)", "[a](https://else.example)",
	"\n\n[a]: https://else.example\n", "\n\n[b]: javascript:x\n", "\n\n[a]: https://shop.example/a\n",
}

func randomMarkdown(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(12) {
		text.WriteString(markdownPieces[random.IntN(len(markdownPieces))])
	}
	return text.String()
}

func randomMessages(random *rand.Rand) string {
	const pictured = `{"title":"A","imageUrl":"https://shop.example/a.png"}`
	others := []string{
		`{"type":"carousel","payload":{"cards":[` + pictured + `,` + pictured + `]}}`,
		`{"type":"carousel","payload":{"cards":[` + pictured + `,{"title":"B"}]}}`,
		`{"type":"choice","payload":{"buttons":[{"name":"A","request":{"type":"text","payload":{"message":"a"}}}]}}`,
		`{"type":"visual","payload":{"image":"https://else.example/a.png"}}`,
		`{"type":"input","payload":{"field":{"id":"a","type":"text","label":"A"}}}`,
	}
	var messages []string
	for range random.IntN(4) {
		text, _ := json.Marshal(randomMarkdown(random))
		message := `{"type":"text","payload":{"message":` + string(text) + `}}`
		if random.IntN(2) == 0 {
			message = others[random.IntN(len(others))]
		}
		messages = append(messages, message)
	}
	return "[" + strings.Join(messages, ",") + "]"
}

func randomOutput(random *rand.Rand) string {
	prose := strings.Repeat("Let me think. ", 1+random.IntN(2)*40) + randomMarkdown(random)
	messages := randomMessages(random)
	outputs := []string{
		messages,
		messages[:random.IntN(len(messages))],
		"```json\n" + messages + "\n```",
		"<think>" + prose + "</think>" + messages,
		messages + prose,
		prose,
		prose + messages,
		prose + randomMessages(random) + "</think>" + messages,
	}
	return outputs[random.IntN(len(outputs))]
}

// play gives an output in tokens of random sizes to a reader who skips some snapshots.
func (p *playback) play(random *rand.Rand, output string) error {
	write := []func(string) bool{p.turn.Write, p.turn.Write, p.turn.WriteMarkdown}[random.IntN(3)]
	for token := range slices.Chunk([]byte(output), 1+random.IntN(20)) {
		write(string(token))
		if random.IntN(3) == 0 {
			continue
		}
		if err := p.read(); err != nil {
			return err
		}
	}
	return nil
}

func contentsOf(turn []byte) (contents []string) {
	for _, item := range gjson.GetBytes(turn, "messages.#.item").Array() {
		contents = append(contents, cmp.Or(item.Get("payload.message").Str, item.Raw))
	}
	return contents
}

func TestAppendedOutputAddsUpToTheStoredTurn(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := newPlayback(t, []string{"web-chat", "whatsapp"}[random.IntN(2)], random.IntN(5) == 0)
		outputs := []string{randomOutput(random), randomOutput(random)}[:1+random.IntN(2)]
		for _, output := range outputs {
			p.turn.Break()
			if err := p.play(random, output); err != nil {
				t.Fatalf("seed %d, %q: %v", seed, outputs, err)
			}
		}
		[]func(){p.turn.Finish, p.turn.Abort}[random.IntN(2)]()

		stored := p.turn.AppendSnapshot(nil)
		err := p.appender.finish(p, turnID, stored)
		want := contentsOf(stored)
		if err != nil || p.open != "" || !slices.Equal(p.messages, want) {
			t.Fatalf("seed %d, %q: got %q, %v; want %q", seed, outputs, p.messages, err, want)
		}
	}
}

func TestTextThatCannotBeTakenBackIsNotHeld(t *testing.T) {
	for _, text := range []string{"We open", "See [the shop](https://shop.example/a) now", "```\nx[0] = 1\n```\nSo", "Use `x[0]` here"} {
		p := newPlayback(t, "web-chat", false)
		quoted, _ := json.Marshal(text)
		p.turn.Write(`[{"type":"text","payload":{"message":` + strings.TrimSuffix(string(quoted), `"`))
		if err := p.read(); err != nil || !slices.Equal(p.messages, []string{text}) {
			t.Errorf("got %q, %v; want %q", p.messages, err, text)
		}
	}
}

func TestAReaderKeepsNoCopyOfASnapshot(t *testing.T) {
	snapshot := snapshotOf("We open\nat nine")
	messages := messagesOf(snapshot)
	copy(snapshot[bytes.Index(snapshot, []byte("nine")):], "five")
	if text := unescape(messages[0].content); text != "We open\nat five" {
		t.Errorf("the message has its own copy: %q", text)
	}
}
