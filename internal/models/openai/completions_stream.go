package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/models/httpchat"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type completionsChoice struct {
	Delta        *completionsDelta `json:"delta"`
	Message      *completionsDelta `json:"message"` // from a server that does not stream
	FinishReason string            `json:"finish_reason"`
	Error        json.RawMessage   `json:"error"`
}

type completionsChunk struct {
	Choices []completionsChoice `json:"choices"`
	Usage   *completionsUsage   `json:"usage"`
	Error   json.RawMessage     `json:"error"`
	Groq    struct {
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
	reply      *httpchat.ReplyBuilder
	textEvents httpchat.Template
	details    []*reasoningDetail
	reasoning  strings.Builder
}

// A reasoningDetail is an entry of OpenRouter's reasoning_details, whose text
// arrives in pieces and must go back whole.
type reasoningDetail struct {
	fields  map[string]any
	textKey string
	text    strings.Builder
}

func (*completionsRequest) NewDecoder(reply *httpchat.ReplyBuilder) httpchat.Decoder {
	return &completionsDecoder{reply: reply}
}

func (d *completionsDecoder) Event(data []byte) error {
	if text, ok := d.textEvents.Match(data); ok {
		return d.reply.AddText(text)
	}
	switch {
	case string(data) == "[DONE]":
		d.reply.Done = true
		return nil
	case data[0] == '[' && bytes.Contains(data, []byte(`"error"`)): // Gemini
		return httpchat.StreamFailure(data)
	case data[0] != '{': // a keep-alive
		return nil
	}
	var chunk completionsChunk
	if err := jsonx.Unmarshal(data, &chunk); err != nil {
		return httpchat.Malformed(err)
	}
	if httpchat.Present(chunk.Error) {
		return httpchat.StreamFailure(chunk.Error)
	}
	if httpchat.Present(chunk.Groq.Error) {
		return httpchat.StreamFailure(chunk.Groq.Error)
	}
	if usage := cmp.Or(chunk.Usage, chunk.Groq.Usage); usage != nil {
		d.reply.InputTokens = usage.PromptTokens
		d.reply.OutputTokens = usage.CompletionTokens
		d.reply.CachedTokens = max(usage.PromptDetails.CachedTokens, usage.CacheHitTokens)
	}
	if len(chunk.Choices) == 0 {
		// Usage by itself, after the finish reason, is the last event.
		d.reply.Done = d.reply.Finished() && chunk.Usage != nil
		return nil
	}
	return d.choice(&chunk.Choices[0], data)
}

func (d *completionsDecoder) choice(choice *completionsChoice, event []byte) error {
	if httpchat.Present(choice.Error) {
		return httpchat.StreamFailure(choice.Error)
	}
	if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
		if err := d.delta(delta); err != nil {
			return err
		}
		text, ok := delta.onlyText()
		if ok && choice.FinishReason == "" {
			d.textEvents.Learn(event, text, `"delta"`, `"content"`)
		}
	}
	return d.reply.Stop(choice.FinishReason)
}

// onlyText returns the text of a delta that holds nothing else.
func (delta *completionsDelta) onlyText() (string, bool) {
	text, _ := delta.Content.(string)
	hasReasoning := len(delta.ReasoningDetails) > 0 || delta.ReasoningContent != ""
	return text, text != "" && delta.Refusal == "" && len(delta.ToolCalls) == 0 && !hasReasoning
}

func (d *completionsDecoder) delta(delta *completionsDelta) error {
	d.reply.Understood = true
	d.reasoning.WriteString(delta.ReasoningContent)
	text, _ := delta.Content.(string)
	reasoning, _ := delta.Reasoning.(string)
	parts, _ := delta.Content.([]any)
	for _, part := range parts {
		fields, _ := part.(map[string]any)
		if fields["type"] == "text" {
			piece, _ := fields["text"].(string)
			text += piece
		}
	}
	hidden := len(reasoning) + len(delta.ReasoningContent) + len(parts)
	for _, fields := range delta.ReasoningDetails {
		hidden += d.addDetail(fields)
	}
	if err := cmp.Or(d.reply.AddHidden(hidden), d.reply.AddText([]byte(text+delta.Refusal))); err != nil {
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
	raw := delta.Function.Arguments
	if httpchat.Present(raw) && jsonx.Unmarshal(raw, &piece) != nil {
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
		call, err = d.reply.StartCall(index)
		if err != nil {
			return err
		}
	}
	call.ID = cmp.Or(call.ID, delta.ID)
	call.Name = cmp.Or(call.Name, delta.Function.Name)
	if httpchat.Present(delta.ExtraContent) {
		call.Extra = httpchat.State{Data: delta.ExtraContent}.Encode(d.reply.Model)
	}
	return d.reply.AddArguments(call, piece)
}

// continued finds the call that a fragment adds to, or nil if it starts one.
// Servers omit or repeat indexes, ids and names, so none of them decides alone.
func (d *completionsDecoder) continued(index int, id, name, piece string) *httpchat.PartialCall {
	var latest *httpchat.PartialCall
	for _, call := range slices.Backward(d.reply.PartialCalls()) {
		if index >= 0 && call.Index >= 0 && call.Index != index {
			continue
		}
		latest = cmp.Or(latest, call)
		if id != "" && call.ID != "" && id != call.ID {
			continue
		}
		if name != "" && call.Name != "" {
			onlyName := piece == "" && id == "" && index < 0
			looksNew := strings.HasPrefix(piece, "{") || onlyName
			if name != call.Name || looksNew && isWholeObject(call.Received) {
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

func isWholeObject(arguments []byte) bool {
	return bytes.HasSuffix(arguments, []byte("}")) && json.Valid(arguments)
}

// detailTextKeys holds the member with the text, for each type of detail that comes in pieces.
var detailTextKeys = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}

// detailFor returns the detail that these fields continue, or a new one.
func (d *completionsDecoder) detailFor(fields map[string]any, textKey string) *reasoningDetail {
	if len(d.details) > 0 && textKey != "" {
		last := d.details[len(d.details)-1]
		lastIndex, _ := last.fields["index"].(float64)
		index, _ := fields["index"].(float64)
		if last.textKey == textKey && lastIndex == index {
			return last
		}
	}
	detail := &reasoningDetail{fields: map[string]any{}, textKey: textKey}
	d.details = append(d.details, detail)
	return detail
}

// addDetail returns the size of what it kept.
func (d *completionsDecoder) addDetail(fields map[string]any) int {
	kind, _ := fields["type"].(string)
	textKey := detailTextKeys[kind]
	detail := d.detailFor(fields, textKey)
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

func (d *completionsDecoder) State() httpchat.State {
	state := httpchat.State{Reasoning: d.reasoning.String()}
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
