package model

import (
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/jsonx"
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
	thoughts []thought
}

// A thought is a thinking block, which goes back unaltered with its tool calls.
type thought struct {
	anthropicBlock
	text, signature []byte
}

func (anthropic) newDecoder(out *output) decoder { return &anthropicDecoder{out: out} }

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
		d.usage(e.Message.Usage)
	case "content_block_start":
		return d.startBlock(e.Index, e.Block)
	case "content_block_delta":
		return d.delta(&e, data)
	case "message_delta":
		d.usage(e.Usage)
		switch reason := e.Delta.StopReason; reason {
		case "":
		case "refusal":
			return errFiltered
		default:
			d.out.finish(reason == "max_tokens" || reason == "model_context_window_exceeded")
		}
	case "message_stop":
		d.out.done = true
	}
	return nil
}

// usage takes counts that are cumulative, and may be left out.
func (d *anthropicDecoder) usage(u anthropicUsage) {
	d.out.InputTokens = max(d.out.InputTokens, u.Input+u.CacheCreation+u.CacheRead)
	d.out.OutputTokens = max(d.out.OutputTokens, u.Output)
}

func (d *anthropicDecoder) startBlock(index int, block anthropicBlock) error {
	switch block.Type {
	case "text":
		return d.out.text([]byte(block.Text))
	case "thinking", "redacted_thinking":
		d.thoughts = append(d.thoughts, thought{anthropicBlock: block})
		const blockSize = 256 // so that empty blocks too reach the limit
		return d.out.count(blockSize + len(block.Data) + len(block.Signature))
	case "tool_use":
		call, err := d.out.startCall(index)
		if err != nil {
			return err
		}
		call.ID, call.Name = block.ID, block.Name
		if present(block.Input) && string(block.Input) != "{}" {
			return d.out.addArguments(call, string(block.Input))
		}
	}
	return nil
}

func (d *anthropicDecoder) delta(e *anthropicEvent, data []byte) error {
	switch e.Delta.Type {
	case "text_delta":
		d.ordinary.learn(data, `"text"`, e.Delta.Text)
		return d.out.text([]byte(e.Delta.Text))
	case "input_json_delta":
		if i := slices.IndexFunc(d.out.calls, func(c *partialCall) bool { return c.index == e.Index }); i >= 0 {
			return d.out.addArguments(d.out.calls[i], e.Delta.PartialJSON)
		}
	case "thinking_delta", "signature_delta":
		if n := len(d.thoughts); n > 0 {
			t := &d.thoughts[n-1]
			t.text, t.signature = append(t.text, e.Delta.Thinking...), append(t.signature, e.Delta.Signature...)
		}
		return d.out.count(len(e.Delta.Thinking) + len(e.Delta.Signature))
	}
	return nil
}

func (d *anthropicDecoder) extra() any {
	if len(d.thoughts) == 0 {
		return nil
	}
	var blocks []anthropicBlock
	for _, t := range d.thoughts {
		if t.Type == "thinking" {
			text := string(t.text)
			if t.Thinking != nil {
				text = *t.Thinking + text
			}
			t.Thinking, t.Signature = &text, t.Signature+string(t.signature)
		}
		blocks = append(blocks, t.anthropicBlock)
	}
	return blocks
}
