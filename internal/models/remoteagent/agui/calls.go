package agui

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// calls joins the events of a run's tool calls.
type calls struct {
	transcript *remoteagent.Transcript
	// unfinished holds the names of an earlier run's calls that this one may announce again, by id.
	unfinished map[string]string
	byID       map[string]*call
	inOrder    []*call
	results    map[string]*remoteagent.Part
	// chunked is the call that TOOL_CALL_CHUNK events go on with. It has no event for its end.
	chunked *call
}

type call struct {
	// part is nil for a call of an earlier run.
	part      *remoteagent.Part
	id        string
	name      string
	arguments strings.Builder
	ended     bool
}

func newCalls(r *remoterun.Request, into *remoteagent.Transcript) calls {
	return calls{
		transcript: into,
		unfinished: unfinishedCalls(r),
		byID:       map[string]*call{},
		results:    map[string]*remoteagent.Part{},
	}
}

// unfinishedCalls also holds the calls that a cancel has closed during a review. The agent
// does not know of the cancel, and finishes them when it hears that its interrupt is refused.
func unfinishedCalls(r *remoterun.Request) map[string]string {
	names := r.UnfinishedCalls()
	if !r.Resumes {
		return names
	}
	for _, m := range remoterun.SinceUser(r.Messages) {
		for _, call := range m.Calls() {
			if call.Remote && call.Result != nil && call.Result.Status == tools.StatusCancelled {
				names[call.RemoteID] = call.Tool
			}
		}
	}
	return names
}

func (c *calls) add(e *event) {
	switch e.Type {
	case "TOOL_CALL_START":
		c.begin(e.ToolCallID, e.ToolCallName, e.ParentMessageID)
	case "TOOL_CALL_ARGS":
		c.addArguments(c.byID[e.ToolCallID], remoterun.AsText(e.Delta))
	case "TOOL_CALL_END":
		c.end(c.byID[e.ToolCallID])
	case "TOOL_CALL_CHUNK":
		if e.ToolCallID != "" && (c.chunked == nil || c.chunked.id != e.ToolCallID) {
			c.endChunks()
			c.chunked = c.begin(e.ToolCallID, e.ToolCallName, e.ParentMessageID)
		}
		if string(e.Delta) != "null" {
			c.addArguments(c.chunked, remoterun.AsText(e.Delta))
		}
	case "TOOL_CALL_RESULT":
		c.addResult(e.MessageID, e.ToolCallID, tools.StatusOK, e.Content)
	}
}

// begin returns the call with this id, which is new unless the agent has announced it before.
func (c *calls) begin(id, name, messageID string) *call {
	if known := c.byID[id]; known != nil {
		return known
	}
	begun := &call{id: id, name: name}
	if earlier, ok := c.unfinished[id]; ok && earlier == name {
		begun.ended = true
	} else {
		begun.part = c.transcript.Begin(session.PartCall, cmp.Or(messageID, id), id)
	}
	c.byID[id] = begun
	c.inOrder = append(c.inOrder, begun)
	return begun
}

func (c *calls) addArguments(to *call, text string) {
	if to != nil && !to.ended && c.transcript.Count(len(text)) {
		to.arguments.WriteString(text)
	}
}

func (c *calls) end(whole *call) {
	if whole != nil && !whole.ended {
		whole.ended = true
		c.transcript.Call(remoterun.ToolCall{ID: whole.id, Name: whole.name, Arguments: whole.arguments.String()})
	}
}

func (c *calls) endChunks() {
	c.end(c.chunked)
	c.chunked = nil
}

func (c *calls) endAll() {
	for _, open := range c.inOrder {
		c.end(open)
	}
}

func (c *calls) partOf(id string) *remoteagent.Part {
	if known := c.byID[id]; known != nil {
		return known.part
	}
	return nil
}

// waitingID returns the id of the run's call that has this name, these arguments and no result, or "".
func (c *calls) waitingID(name string, arguments any) string {
	for _, made := range c.inOrder {
		var its any
		_ = json.Unmarshal([]byte(made.arguments.String()), &its) // a model may write anything
		if made.name == name && c.results[made.id] == nil && its != nil && reflect.DeepEqual(its, arguments) {
			return made.id
		}
	}
	return ""
}

// addResult reports a call's first result. A later one only renames the message that holds it.
func (c *calls) addResult(messageID, callID, status string, content json.RawMessage) {
	_, isUnfinished := c.unfinished[callID]
	if c.byID[callID] == nil && !isUnfinished {
		return
	}
	messageID = cmp.Or(messageID, "result-"+callID)
	if part := c.results[callID]; part != nil {
		part.MessageID = messageID
		return
	}
	c.end(c.byID[callID])
	c.results[callID] = c.transcript.Begin(session.PartResult, messageID, callID)
	c.transcript.Result(callID, status, []byte(remoterun.AsText(content)))
}
