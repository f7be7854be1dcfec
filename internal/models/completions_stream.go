package models

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type completionsChunk struct {
	Choices []struct {
		Delta        *completionsDelta `json:"delta"`
		Message      *completionsDelta `json:"message"` // from a server that does not stream
		FinishReason string            `json:"finish_reason"`
		Error        json.RawMessage   `json:"error"`
	} `json:"choices"`
	Usage *completionsUsage `json:"usage"`
	Error json.RawMessage   `json:"error"`
	Groq  struct {
		Usage *completionsUsage `json:"usage"`
		Error json.RawMessage   `json:"error"`
	} `json:"x_groq"`
}

type completionsUsage struct {
	PromptTokens     int `json:"prompt_tokens"`
	CompletionTokens int `json:"completion_tokens"`
	PromptDetails    struct {
		CachedTokens int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CacheHitTokens int `json:"prompt_cache_hit_tokens"` // DeepSeek
}

type completionsDelta struct {
	Content          any                    `json:"content"` // a string, or a list of parts
	Refusal          string                 `json:"refusal"`
	Reasoning        any                    `json:"reasoning"`
	ReasoningContent string                 `json:"reasoning_content"`
	ReasoningDetails []map[string]any       `json:"reasoning_details"`
	ToolCalls        []completionsCallDelta `json:"tool_calls"`
}

type completionsCallDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"` // a piece of text, or the whole object
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

type completionsDecoder struct {
	out       *output
	ordinary  template
	details   []*reasoningDetail
	reasoning strings.Builder
}

// A reasoningDetail is an entry of OpenRouter's reasoning_details, whose text
// arrives in pieces and must go back whole.
type reasoningDetail struct {
	fields  map[string]any
	textKey string
	text    strings.Builder
}

func (*completionsRequest) newDecoder(out *output) decoder { return &completionsDecoder{out: out} }

func (d *completionsDecoder) event(data []byte) error {
	if text, ok := d.ordinary.match(data); ok {
		return d.out.text(text)
	}
	switch {
	case string(data) == "[DONE]":
		d.out.done = true
		return nil
	case data[0] == '[' && bytes.Contains(data, []byte(`"error"`)): // Gemini
		return streamFailure(data)
	case data[0] != '{': // a keep-alive
		return nil
	}
	var chunk completionsChunk
	if err := jsonx.Unmarshal(data, &chunk); err != nil {
		return malformed(err)
	}
	if present(chunk.Error) {
		return streamFailure(chunk.Error)
	}
	if present(chunk.Groq.Error) {
		return streamFailure(chunk.Groq.Error)
	}
	if usage := cmp.Or(chunk.Usage, chunk.Groq.Usage); usage != nil {
		d.out.InputTokens = usage.PromptTokens
		d.out.OutputTokens = usage.CompletionTokens
		d.out.CachedTokens = max(usage.PromptDetails.CachedTokens, usage.CacheHitTokens)
	}
	if len(chunk.Choices) > 0 {
		choice := &chunk.Choices[0]
		if present(choice.Error) {
			return streamFailure(choice.Error)
		}
		if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
			if err := d.delta(delta); err != nil {
				return err
			}
			text, _ := delta.Content.(string)
			if text != "" && choice.FinishReason == "" && delta.Refusal == "" && len(delta.ToolCalls)+len(delta.ReasoningDetails)+len(delta.ReasoningContent) == 0 {
				d.ordinary.learn(data, text, `"delta"`, `"content"`)
			}
		}
		if err := d.out.stop(choice.FinishReason); err != nil {
			return err
		}
	}
	d.out.done = d.out.finished && chunk.Usage != nil && len(chunk.Choices) == 0
	return nil
}

func (d *completionsDecoder) delta(delta *completionsDelta) error {
	d.out.understood = true
	d.reasoning.WriteString(delta.ReasoningContent)
	text, _ := delta.Content.(string)
	reasoning, _ := delta.Reasoning.(string)
	parts, _ := delta.Content.([]any)
	for _, part := range parts {
		if part, _ := part.(map[string]any); part["type"] == "text" {
			piece, _ := part["text"].(string)
			text += piece
		}
	}
	hidden := len(reasoning) + len(delta.ReasoningContent) + len(parts)
	for _, fields := range delta.ReasoningDetails {
		hidden += d.addDetail(fields)
	}
	if err := cmp.Or(d.out.count(hidden), d.out.text([]byte(text+delta.Refusal))); err != nil {
		return err
	}
	for i := range delta.ToolCalls {
		if err := d.call(&delta.ToolCalls[i]); err != nil {
			return err
		}
	}
	return nil
}

func (d *completionsDecoder) call(delta *completionsCallDelta) (err error) {
	var piece string
	if raw := delta.Function.Arguments; present(raw) && jsonx.Unmarshal(raw, &piece) != nil {
		piece = string(raw)
	}
	index := -1
	if delta.Index != nil {
		index = *delta.Index
	}
	call := d.continued(index, delta.ID, delta.Function.Name, piece)
	if call == nil {
		if delta.ID == "" && delta.Function.Name == "" && piece == "" {
			return nil
		}
		call, err = d.out.startCall(index)
		if err != nil {
			return err
		}
	}
	call.ID = cmp.Or(call.ID, delta.ID)
	call.Name = cmp.Or(call.Name, delta.Function.Name)
	if present(delta.ExtraContent) {
		call.Extra = providerState{Data: delta.ExtraContent}.encode(d.out.Model)
	}
	return d.out.addArguments(call, piece)
}

// continued finds the call that a fragment adds to, or nil if it starts one.
// Servers omit or repeat indexes, ids and names, so none of them decides alone.
func (d *completionsDecoder) continued(index int, id, name, piece string) *partialCall {
	var latest *partialCall
	for _, call := range slices.Backward(d.out.calls) {
		if index >= 0 && call.index >= 0 && call.index != index {
			continue
		}
		latest = cmp.Or(latest, call)
		if id != "" && call.ID != "" && id != call.ID {
			continue
		}
		if name != "" && call.Name != "" {
			closed := bytes.HasSuffix(call.arguments, []byte("}"))
			again := closed && (strings.HasPrefix(piece, "{") || piece == "" && id == "" && index < 0) && json.Valid(call.arguments)
			if name != call.Name || again {
				return nil
			}
		}
		return call
	}
	if name == "" && piece != "" { // a new id on every fragment
		return latest
	}
	return nil
}

// addDetail returns the size of what it kept.
func (d *completionsDecoder) addDetail(fields map[string]any) int {
	kind, _ := fields["type"].(string)
	textKey := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[kind]
	index := func(fields map[string]any) float64 { n, _ := fields["index"].(float64); return n }
	n := len(d.details)
	if n == 0 || textKey == "" || d.details[n-1].textKey != textKey || index(d.details[n-1].fields) != index(fields) {
		d.details = append(d.details, &reasoningDetail{fields: map[string]any{}, textKey: textKey})
	}
	detail := d.details[len(d.details)-1]
	size := 1
	for key, value := range fields {
		text, isText := value.(string)
		if key == textKey {
			detail.text.WriteString(text)
		} else if value != nil && (!isText || text != "") {
			detail.fields[key] = value
		}
		size += len(text)
	}
	return size
}

func (d *completionsDecoder) state() providerState {
	state := providerState{Reasoning: d.reasoning.String()}
	if len(d.details) == 0 {
		return state
	}
	var details []map[string]any
	for _, detail := range d.details {
		if detail.textKey != "" {
			detail.fields[detail.textKey] = detail.text.String()
		}
		details = append(details, detail.fields)
	}
	state.Data = jsonx.Must(details)
	return state
}
