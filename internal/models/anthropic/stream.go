package anthropic

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/models/httpchat"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage tokenUsage `json:"usage"`
	} `json:"message"`
	Block contentBlock `json:"content_block"`
	Delta struct {
		Type        string `json:"type"`
		Text        string `json:"text"`
		PartialJSON string `json:"partial_json"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Usage tokenUsage      `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type tokenUsage struct {
	Input         int `json:"input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	Output        int `json:"output_tokens"`
}

type decoder struct {
	reply      *httpchat.ReplyBuilder
	textEvents httpchat.Template
	prefix     string
	thinking   []thinkingBlock
}

// A thinkingBlock is a thought as it arrives. It goes back unaltered with its tool calls.
type thinkingBlock struct {
	contentBlock
	place     httpchat.Thought
	text      []byte
	signature []byte
}

func (r *request) NewDecoder(reply *httpchat.ReplyBuilder) httpchat.Decoder {
	return &decoder{reply: reply, prefix: r.prefixHash()}
}

func (d *decoder) Event(data []byte) error {
	if text, ok := d.textEvents.Match(data); ok {
		return d.reply.AddText(text)
	}
	if data[0] != '{' {
		return nil
	}
	var e event
	if err := jsonx.Unmarshal(data, &e); err != nil {
		return httpchat.Malformed(err)
	}
	if httpchat.Present(e.Error) {
		return httpchat.StreamFailure(e.Error)
	}
	switch e.Type {
	case "message_start":
		d.reply.Understood = true
		d.usage(e.Message.Usage)
	case "content_block_start":
		return d.startBlock(e.Index, e.Block)
	case "content_block_delta":
		return d.delta(&e, data)
	case "message_delta":
		d.usage(e.Usage)
		return d.reply.Stop(e.Delta.StopReason)
	case "content_block_stop":
		d.reply.SetThinking(false)
	case "ping":
		d.reply.KeepAlive()
	case "message_stop":
		d.reply.Done = true
	}
	return nil
}

// usage takes counts that are cumulative, and may be left out.
func (d *decoder) usage(u tokenUsage) {
	d.reply.InputTokens = max(d.reply.InputTokens, u.Input+u.CacheCreation+u.CacheRead)
	d.reply.OutputTokens = max(d.reply.OutputTokens, u.Output)
	d.reply.CachedTokens = max(d.reply.CachedTokens, u.CacheRead)
}

func (d *decoder) startBlock(index int, block contentBlock) error {
	d.reply.SetThinking(block.Type == "thinking" || block.Type == "redacted_thinking")
	switch block.Type {
	case "text":
		return d.reply.AddText([]byte(block.Text))
	case "thinking", "redacted_thinking":
		d.thinking = append(d.thinking, thinkingBlock{contentBlock: block, place: d.reply.NextThought(nil)})
		const blockSize = 256 // so that empty blocks too reach the limit
		return d.reply.AddHidden(blockSize + len(block.Data) + len(block.Signature))
	case "tool_use":
		call, err := d.reply.StartCall(index)
		if err != nil {
			return err
		}
		call.ID = block.ID
		call.Name = block.Name
		if httpchat.Present(block.Input) && string(block.Input) != "{}" {
			return d.reply.AddArguments(call, string(block.Input))
		}
	}
	return nil
}

func (d *decoder) delta(e *event, data []byte) error {
	switch e.Delta.Type {
	case "text_delta":
		d.textEvents.Learn(data, e.Delta.Text, `"delta"`, `"text"`)
		return d.reply.AddText([]byte(e.Delta.Text))
	case "input_json_delta":
		if call := d.reply.CallAt(e.Index); call != nil {
			return d.reply.AddArguments(call, e.Delta.PartialJSON)
		}
	case "thinking_delta", "signature_delta":
		d.reply.KeepAlive()
		if n := len(d.thinking); n > 0 {
			t := &d.thinking[n-1]
			t.text = append(t.text, e.Delta.Thinking...)
			t.signature = append(t.signature, e.Delta.Signature...)
		}
		return d.reply.AddHidden(len(e.Delta.Thinking) + len(e.Delta.Signature))
	}
	return nil
}

func (d *decoder) State() httpchat.State {
	state := httpchat.State{Prefix: d.prefix}
	for _, t := range d.thinking {
		if t.Type == "thinking" {
			text := string(t.text)
			if t.Thinking != nil {
				text = *t.Thinking + text
			}
			t.Thinking = &text
			t.Signature += string(t.signature)
		}
		t.place.Item = jsonx.Must(t.contentBlock)
		state.Thoughts = append(state.Thoughts, t.place)
	}
	return state
}
