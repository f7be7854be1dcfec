package mock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

const (
	tokenBytes = 4
	textOpen   = `{"type":"text","payload":{"message":"`
	textClose  = `"}}`
	prose      = `Hi, thanks for asking. The **Trail 2** jacket ships within two days, and you may return it for a month. ` +
		`It keeps out wind and rain, packs into its own pocket, and comes in five sizes.\n\n`
	card = `{"type":"cardV2","payload":{"title":"Trail 2 jacket","description":{"text":"Light, waterproof and in stock."},` +
		`"buttons":[{"name":"Add to cart","request":{"type":"text","payload":{"message":"Add the Trail 2 jacket"}}}]}}`
	choice = `{"type":"choice","payload":{"buttons":[{"name":"Sizes","request":{"type":"text","payload":{"message":"Show the sizes"}}},` +
		`{"name":"Returns","request":{"type":"text","payload":{"message":"How do returns work?"}}}]}}`
	markPrefix = "Mark"
	markDigits = 5
)

// A Reply is a model's output, which every sanitizer leaves as it is.
type Reply struct {
	// Pieces are the server-sent events, one token in each.
	Pieces [][]byte
	// FirstVisible is the piece that holds the first character a user sees.
	FirstVisible int

	output string
	items  []any
}

// Tokens returns a reply of size bytes in 4-byte tokens: a Markdown text, then,
// from 1,000 bytes up, a card and a choice.
func Tokens(size int) *Reply {
	end := textClose + "]"
	if size >= 1000 {
		end = textClose + "," + card + "," + choice + "]"
	}
	start := "[" + textOpen
	var tokens []string
	output := start + text(size-len(start)-len(end)) + end
	for token := range slices.Chunk([]byte(output), tokenBytes) {
		tokens = append(tokens, string(token))
	}
	r := newReply(tokens)
	r.FirstVisible = len(start) / tokenBytes
	return r
}

// Whole returns the same reply in one piece.
func (r *Reply) Whole() *Reply { return newReply([]string{r.output}) }

// Marked returns one text in n pieces of size bytes, piece i holding Mark(i),
// and then a piece that only ends it.
func Marked(n, size int) *Reply {
	tokens := make([]string, n, n+1)
	for i := range tokens {
		tokens[i] = " " + Mark(i) + " " + strings.Repeat("and so on ", size)[:size-len(Mark(i))-3] + "."
	}
	tokens[0] = "[" + textOpen + tokens[0][1:]
	return newReply(append(tokens, textClose+"]"))
}

// Mark is a word that carries a number through a server.
func Mark(i int) string { return fmt.Sprintf("%s%0*d", markPrefix, markDigits, i) }

// LastMark finds the number of the last Mark in a frame.
func LastMark(frame []byte) (int, bool) {
	at := bytes.LastIndex(frame, []byte(markPrefix)) + len(markPrefix)
	if at < len(markPrefix) || at+markDigits > len(frame) {
		return 0, false
	}
	i, err := strconv.Atoi(string(frame[at : at+markDigits]))
	return i, err == nil
}

// text returns size bytes for the inside of a JSON string, with no markup cut in two.
func text(size int) string {
	rest := size % len(prose)
	paragraphs := strings.Repeat(prose, (size-1)/len(prose))
	filler := strings.Repeat("and so on ", len(prose))[:(rest+len(prose)-1)%len(prose)]
	return paragraphs + filler + "."
}

func newReply(tokens []string) *Reply {
	const event = `data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk",` +
		`"created":1790000000,"model":"mock","choices":%s}` + "\n\n"
	const delta = `[{"index":0,"delta":%s,"logprobs":null,"finish_reason":%s}]`
	r := &Reply{output: strings.Join(tokens, "")}
	if err := json.Unmarshal([]byte(r.output), &r.items); err != nil {
		panic(err) // the output is made of this file's constants
	}
	for i, token := range tokens {
		piece := fmt.Appendf(nil, event, fmt.Sprintf(delta, `{"content":`+strconv.Quote(token)+`}`, "null"))
		if i == len(tokens)-1 {
			piece = fmt.Appendf(piece, event, fmt.Sprintf(delta, "{}", `"stop"`))
			piece = fmt.Appendf(piece, event, fmt.Sprintf(`[],"usage":{"prompt_tokens":500,"completion_tokens":%d}`, len(tokens)))
			piece = append(piece, "data: [DONE]\n\n"...)
		}
		r.Pieces = append(r.Pieces, piece)
	}
	return r
}

// Check says how a turn's messages differ from the reply, if they do.
func (r *Reply) Check(turn []byte) error {
	var got struct {
		From     string
		Messages []struct{ Item any }
	}
	if err := json.Unmarshal(turn, &got); err != nil {
		return fmt.Errorf("the turn is not JSON: %w", err)
	}
	if got.From != "bot" {
		return errors.New("the turn is not the bot's")
	}
	if len(got.Messages) != len(r.items) {
		return fmt.Errorf("the turn has %d messages, and the model wrote %d", len(got.Messages), len(r.items))
	}
	for i, m := range got.Messages {
		if !reflect.DeepEqual(m.Item, r.items[i]) {
			return fmt.Errorf("message %d is not what the model wrote: %.300s", i, fmt.Sprint(m.Item))
		}
	}
	return nil
}
