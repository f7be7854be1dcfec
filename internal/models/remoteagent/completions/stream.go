package completions

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// A chunk is an event, or the whole reply of a server that does not stream.
type chunk struct {
	Choices []struct {
		Index        int    `json:"index"`
		Delta        delta  `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
		Details          struct {
			CachedTokens int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	// Citations are URLs, on the servers that follow Perplexity.
	Citations []json.RawMessage `json:"citations"`
	Error     json.RawMessage   `json:"error"`
}

type delta struct {
	Role        string          `json:"role"`
	Content     json.RawMessage `json:"content"`
	Refusal     json.RawMessage `json:"refusal"`
	ToolCalls   []callDelta     `json:"tool_calls"`
	ToolCallID  string          `json:"tool_call_id"`
	Annotations []struct {
		Citation struct {
			URL   string `json:"url"`
			Title string `json:"title"`
		} `json:"url_citation"`
	} `json:"annotations"`
}

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

// An openCall is one whose arguments may not be whole yet.
type openCall struct {
	index     int
	id        string
	name      string
	arguments strings.Builder
}

type decoder struct {
	transcript *remoteagent.Transcript
	messageID  string
	text       *remoteagent.Part
	calls      []*openCall
	callsBegun int
	progress   remoteagent.Progress
	// othersMessage means that the deltas are not of the assistant's reply.
	othersMessage bool
}

// NewDecoder returns a decoder that reads only the first choice.
func (Protocol) NewDecoder(r *remoterun.Request, into *remoteagent.Transcript) remoteagent.Decoder {
	if !inputsFit(r.Caller) {
		into.Note(fmt.Sprintf("was not sent the session's inputs, as a header holds at most %d bytes of them", maxInputsBytes))
	}
	return &decoder{transcript: into, messageID: r.RunID}
}

func (d *decoder) Decode(data []byte) (remoteagent.Progress, error) {
	if string(data) == remoteagent.Done {
		return remoteagent.Ended, nil
	}
	var c chunk
	if jsonx.Unmarshal(data, &c) != nil {
		return 0, remoteagent.Malformed(data)
	}
	if c.Error != nil && string(c.Error) != "null" {
		return 0, remoteagent.Reported(string(c.Error))
	}
	if c.Usage != nil {
		d.transcript.SetUsage(c.Usage.PromptTokens, c.Usage.CompletionTokens, c.Usage.Details.CachedTokens)
	}
	for _, citation := range c.Citations {
		d.transcript.Source(remoterun.AsText(citation), "")
	}

	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue
		}
		d.addDelta(cmp.Or(choice.Message, &choice.Delta))
		if err := d.transcript.CheckFinish(choice.FinishReason); err != nil {
			return 0, err
		}
		if choice.FinishReason != "" || choice.Message != nil {
			d.progress = remoteagent.MayEnd
		}
		if choice.FinishReason == "tool_calls" {
			d.endCalls()
		}
	}
	return d.progress, nil
}

func (d *decoder) addDelta(piece *delta) {
	if piece.Role == "tool" {
		d.endCalls()
		d.transcript.Result(piece.ToolCallID, tools.StatusOK, []byte(remoterun.AsText(piece.Content)))
		return
	}
	if piece.Role != "" {
		d.othersMessage = slices.Contains([]string{"system", "developer", "user"}, piece.Role)
	}
	if d.othersMessage {
		return
	}
	for _, annotation := range piece.Annotations {
		d.transcript.Source(annotation.Citation.URL, annotation.Citation.Title)
	}
	d.addText(piece.Content)
	d.addText(piece.Refusal)
	for _, call := range piece.ToolCalls {
		d.addCall(call)
	}
}

// addText takes a string, or a list of parts as a request's messages have.
func (d *decoder) addText(content json.RawMessage) {
	var parts []struct {
		Type string          `json:"type"`
		Text json.RawMessage `json:"text"`
	}
	if len(content) > 0 && content[0] == '[' && json.Unmarshal(content, &parts) == nil {
		for _, part := range parts {
			if part.Type == "text" {
				d.addText(part.Text)
			}
		}
	}
	if len(content) <= len(`""`) || content[0] != '"' {
		return
	}

	d.endCalls()
	if d.text == nil {
		d.text = d.transcript.Begin(session.PartText, d.messageID, "")
	}
	d.transcript.Write(d.text, content)
}

func (d *decoder) addCall(piece callDelta) {
	var call *openCall
	for _, open := range slices.Backward(d.calls) {
		if open.index == piece.Index && (piece.ID == "" || piece.ID == open.id) {
			call = open
			break
		}
	}
	if call == nil {
		d.callsBegun++
		call = &openCall{index: piece.Index, id: cmp.Or(piece.ID, fmt.Sprintf("call_%d", d.callsBegun))}
		d.calls = append(d.calls, call)
		d.transcript.Begin(session.PartCall, d.messageID, call.id)
		d.transcript.EndText(d.text)
		d.text = nil
	}

	call.name = cmp.Or(call.name, piece.Function.Name)
	arguments := piece.Function.Arguments
	if string(arguments) != "null" && d.transcript.Count(len(arguments)) {
		call.arguments.WriteString(remoterun.AsText(arguments))
	}
}

func (d *decoder) endCalls() {
	for _, call := range d.calls {
		d.transcript.Call(remoterun.ToolCall{ID: call.id, Name: call.name, Arguments: call.arguments.String()})
	}
	d.calls = nil
}

func (d *decoder) Finish(complete bool) {
	if complete {
		d.endCalls()
	}
}
