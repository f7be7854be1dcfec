package models

import (
	"encoding/json"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type anthropicEvent struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	Block anthropicBlock `json:"content_block"`
	Delta struct {
		Type        string `json:"type"`
		Text        string `json:"text"`
		PartialJSON string `json:"partial_json"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
	Usage anthropicUsage  `json:"usage"`
	Error json.RawMessage `json:"error"`
}

type anthropicUsage struct {
	Input         int `json:"input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	Output        int `json:"output_tokens"`
}

type anthropicDecoder struct {
	out      *output
	ordinary template
	prefix   string
	thinking []thinkingBlock
}

// A thinkingBlock is a thought as it arrives. It goes back unaltered with its tool calls.
type thinkingBlock struct {
	anthropicBlock
	place           thought
	text, signature []byte
}

func (r *anthropicRequest) newDecoder(out *output) decoder {
	return &anthropicDecoder{out: out, prefix: r.prefixHash()}
}

func (d *anthropicDecoder) event(data []byte) error {
	if text, ok := d.ordinary.match(data); ok {
		return d.out.text(text)
	}
	if data[0] != '{' {
		return nil
	}
	var e anthropicEvent
	if err := jsonx.Unmarshal(data, &e); err != nil {
		return malformed(err)
	}
	if present(e.Error) {
		return streamFailure(e.Error)
	}
	switch e.Type {
	case "message_start":
		d.out.understood = true
		d.usage(e.Message.Usage)
	case "content_block_start":
		return d.startBlock(e.Index, e.Block)
	case "content_block_delta":
		return d.delta(&e, data)
	case "message_delta":
		d.usage(e.Usage)
		return d.out.stop(e.Delta.StopReason)
	case "content_block_stop":
		d.out.setThinking(false)
	case "ping":
		d.out.keepAlive()
	case "message_stop":
		d.out.done = true
	}
	return nil
}

// usage takes counts that are cumulative, and may be left out.
func (d *anthropicDecoder) usage(u anthropicUsage) {
	d.out.InputTokens = max(d.out.InputTokens, u.Input+u.CacheCreation+u.CacheRead)
	d.out.OutputTokens = max(d.out.OutputTokens, u.Output)
	d.out.CachedTokens = max(d.out.CachedTokens, u.CacheRead)
}

func (d *anthropicDecoder) startBlock(index int, block anthropicBlock) error {
	d.out.setThinking(block.Type == "thinking" || block.Type == "redacted_thinking")
	switch block.Type {
	case "text":
		return d.out.text([]byte(block.Text))
	case "thinking", "redacted_thinking":
		d.thinking = append(d.thinking, thinkingBlock{anthropicBlock: block, place: d.out.nextThought(nil)})
		const blockSize = 256 // so that empty blocks too reach the limit
		return d.out.count(blockSize + len(block.Data) + len(block.Signature))
	case "tool_use":
		call, err := d.out.startCall(index)
		if err != nil {
			return err
		}
		call.ID = block.ID
		call.Name = block.Name
		if present(block.Input) && string(block.Input) != "{}" {
			return d.out.addArguments(call, string(block.Input))
		}
	}
	return nil
}

func (d *anthropicDecoder) delta(e *anthropicEvent, data []byte) error {
	switch e.Delta.Type {
	case "text_delta":
		d.ordinary.learn(data, e.Delta.Text, `"delta"`, `"text"`)
		return d.out.text([]byte(e.Delta.Text))
	case "input_json_delta":
		if call := d.out.callAt(e.Index); call != nil {
			return d.out.addArguments(call, e.Delta.PartialJSON)
		}
	case "thinking_delta", "signature_delta":
		d.out.keepAlive()
		if n := len(d.thinking); n > 0 {
			t := &d.thinking[n-1]
			t.text = append(t.text, e.Delta.Thinking...)
			t.signature = append(t.signature, e.Delta.Signature...)
		}
		return d.out.count(len(e.Delta.Thinking) + len(e.Delta.Signature))
	}
	return nil
}

func (d *anthropicDecoder) state() providerState {
	state := providerState{Prefix: d.prefix}
	for _, t := range d.thinking {
		if t.Type == "thinking" {
			text := string(t.text)
			if t.Thinking != nil {
				text = *t.Thinking + text
			}
			t.Thinking = &text
			t.Signature += string(t.signature)
		}
		t.place.Item = jsonx.Must(t.anthropicBlock)
		state.Thoughts = append(state.Thoughts, t.place)
	}
	return state
}
