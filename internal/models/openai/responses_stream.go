package openai

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/turnway/turnway/internal/models/httpchat"

	"github.com/turnway/turnway/internal/base/jsonx"
)

type responsesEvent struct {
	Type        string          `json:"type"`
	OutputIndex int             `json:"output_index"`
	Delta       any             `json:"delta"` // a string, in the events that we know
	Item        responsesOutput `json:"item"`
	Response    responsesResult `json:"response"`
	Error       json.RawMessage `json:"error"`
	// Object is "response" in the whole body of a server that does not stream.
	Object string `json:"object"`
}

type responsesResult struct {
	Status     string            `json:"status"`
	Output     []responsesOutput `json:"output"`
	Error      json.RawMessage   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached int `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

// A responsesOutput has the fields of every type of output item that we use. Only a
// reasoning item is encoded again.
type responsesOutput struct {
	Type    string `json:"type"`
	ID      string `json:"id,omitempty"`
	Content []struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Refusal string `json:"refusal,omitempty"`
	} `json:"content,omitempty"`
	Summary          json.RawMessage `json:"summary"`
	EncryptedContent string          `json:"encrypted_content,omitempty"`
	CallID           string          `json:"call_id,omitempty"`
	Name             string          `json:"name,omitempty"`
	Arguments        string          `json:"arguments,omitempty"`
}

type responsesDecoder struct {
	reply      *httpchat.ReplyBuilder
	textEvents httpchat.Template
	unnumbered []byte
	// textIndex is the index of the last item that gave text, or -1.
	textIndex int
	// itemsDone is the index after the last item that has ended.
	itemsDone int
	thoughts  []httpchat.Thought
}

func (*responsesRequest) NewDecoder(reply *httpchat.ReplyBuilder) httpchat.Decoder {
	return &responsesDecoder{reply: reply, textIndex: -1}
}

func (d *responsesDecoder) Event(data []byte) error {
	unnumbered := d.withoutSequenceNumber(data)
	if text, ok := d.textEvents.Match(unnumbered); ok {
		return d.reply.AddText(text)
	}
	if string(data) == "[DONE]" && !d.reply.Understood && !d.reply.HasText() {
		return httpchat.ErrNotUnderstood
	}
	if data[0] != '{' {
		return nil
	}
	var e responsesEvent
	if err := jsonx.Unmarshal(data, &e); err != nil {
		return httpchat.Malformed(err)
	}
	delta, _ := e.Delta.(string)
	switch {
	case e.Type == "error" || httpchat.Present(e.Error):
		return httpchat.StreamFailure(data)
	case e.Object == "response":
		if err := jsonx.Unmarshal(data, &e.Response); err != nil {
			return httpchat.Malformed(err)
		}
		return d.end(&e.Response, e.Response.Status)
	}
	switch e.Type {
	case "response.created":
		d.reply.Understood = true
	case "response.output_item.added":
		return d.startItem(e.OutputIndex, &e.Item)
	case "response.output_item.done":
		return d.endItem(e.OutputIndex, &e.Item)
	case "response.output_text.delta", "response.refusal.delta":
		if delta != "" {
			d.textEvents.Learn(unnumbered, delta, `"delta"`)
		}
		return d.text(e.OutputIndex, delta)
	case "response.function_call_arguments.delta":
		if call := d.reply.CallAt(e.OutputIndex); call != nil {
			return d.reply.AddArguments(call, delta)
		}
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		return d.reply.AddHidden(len(delta))
	case "response.completed":
		return d.end(&e.Response, "completed")
	case "response.incomplete":
		return d.end(&e.Response, "incomplete")
	case "response.failed":
		return d.end(&e.Response, "failed")
	default:
		d.reply.KeepAlive()
	}
	return nil
}

// withoutSequenceNumber takes out the one number in which text events differ, so
// that a template fits them. The result is valid until the next call.
func (d *responsesDecoder) withoutSequenceNumber(event []byte) []byte {
	before, after, found := bytes.Cut(event, []byte(`"sequence_number":`))
	if !found {
		return event
	}
	d.unnumbered = append(d.unnumbered[:0], before...)
	d.unnumbered = append(d.unnumbered, bytes.TrimLeft(after, " 0123456789")...)
	return d.unnumbered
}

// text starts a new paragraph for each message of the reply.
func (d *responsesDecoder) text(index int, piece string) error {
	if piece == "" {
		return nil
	}
	if d.reply.HasText() && index != d.textIndex {
		piece = "\n\n" + piece
	}
	d.textIndex = index
	return d.reply.AddText([]byte(piece))
}

func (d *responsesDecoder) startItem(index int, item *responsesOutput) error {
	d.reply.Understood = true
	d.reply.SetThinking(item.Type == "reasoning")
	if item.Type != "function_call" {
		return nil
	}
	call, err := d.reply.StartCall(index)
	if err == nil {
		call.ID = item.CallID
		call.Name = item.Name
	}
	return err
}

// endItem takes from a finished item whatever did not come in pieces.
func (d *responsesDecoder) endItem(index int, item *responsesOutput) error {
	d.reply.SetThinking(false)
	d.itemsDone = max(d.itemsDone, index+1)
	switch item.Type {
	case "reasoning":
		return d.keepReasoning(item)
	case "function_call":
		return d.endCall(index, item)
	case "message":
		if index <= d.textIndex {
			return nil
		}
		for _, part := range item.Content {
			if err := d.text(index, part.Text+part.Refusal); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *responsesDecoder) endCall(index int, item *responsesOutput) error {
	if d.reply.CallAt(index) == nil {
		if err := d.startItem(index, item); err != nil {
			return err
		}
	}
	call := d.reply.CallAt(index)
	call.ID = cmp.Or(call.ID, item.CallID)
	call.Name = cmp.Or(call.Name, item.Name)
	if len(call.Received) > 0 {
		return nil
	}
	return d.reply.AddArguments(call, item.Arguments)
}

func (d *responsesDecoder) keepReasoning(item *responsesOutput) error {
	if item.EncryptedContent == "" && len(item.Content) == 0 {
		return nil // its id alone would be refused, as the response is not stored
	}
	if !httpchat.Present(item.Summary) {
		item.Summary = json.RawMessage(`[]`)
	}
	encoded := jsonx.Must(item)
	d.thoughts = append(d.thoughts, d.reply.NextThought(encoded))
	return d.reply.AddHidden(len(encoded))
}

func (d *responsesDecoder) end(result *responsesResult, status string) error {
	d.reply.Understood = true
	d.reply.Done = true
	d.reply.InputTokens = result.Usage.Input
	d.reply.OutputTokens = result.Usage.Output
	d.reply.CachedTokens = result.Usage.InputDetails.Cached
	if status == "failed" || httpchat.Present(result.Error) {
		return httpchat.StreamFailure(result.Error)
	}
	for i := d.itemsDone; i < len(result.Output); i++ {
		if err := d.endItem(i, &result.Output[i]); err != nil {
			return err
		}
	}
	return d.reply.Stop(cmp.Or(result.Incomplete.Reason, status))
}

func (d *responsesDecoder) State() httpchat.State { return httpchat.State{Thoughts: d.thoughts} }
