package agui

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// langGraphInterruptEvent is the CUSTOM event that LangGraph's adapter sends for an interrupt.
// By default it sends no other, though it takes the answer in `resume`.
const langGraphInterruptEvent = "on_interrupt"

// langGraphMetadata is where that adapter puts the value that the graph gave interrupt().
type langGraphMetadata struct {
	LangGraph struct {
		Raw json.RawMessage `json:"raw"`
	} `json:"langgraph"`
}

func langGraphValue(metadata json.RawMessage) json.RawMessage {
	var m langGraphMetadata
	_ = json.Unmarshal(metadata, &m) // other agents have other metadata
	return m.LangGraph.Raw
}

// withoutMessage returns an interrupt's value without what has become its message, or nil if that is all.
func withoutMessage(value json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		if value[0] == '"' {
			return nil
		}
		return value
	}
	if message := members["message"]; len(message) > 0 && message[0] == '"' {
		delete(members, "message")
	}
	if len(members) == 0 {
		return nil
	}
	return jsonx.Must(members)
}

// addLangGraphInterrupt reads the event as the interrupt that the adapter would make of it.
func (d *decoder) addLangGraphInterrupt(data []byte) {
	var e struct {
		RawEvent struct {
			ID    string          `json:"id"`
			Value json.RawMessage `json:"value"`
		} `json:"rawEvent"`
	}
	if json.Unmarshal(data, &e) != nil || e.RawEvent.ID == "" {
		d.transcript.Note("sent an on_interrupt event without an id, so it got no review; have it end the run with an interrupt")
		return
	}

	var described struct {
		interrupt
		PythonToolCallID     string          `json:"tool_call_id"`
		PythonResponseSchema json.RawMessage `json:"response_schema"`
	}
	_ = json.Unmarshal(e.RawEvent.Value, &described) // the value may be anything
	asked := described.interrupt
	_ = json.Unmarshal(e.RawEvent.Value, &asked.Message)
	asked.ID = e.RawEvent.ID
	asked.ToolCallID = cmp.Or(asked.ToolCallID, described.PythonToolCallID)
	if asked.ResponseSchema == nil {
		asked.ResponseSchema = described.PythonResponseSchema
	}
	var metadata langGraphMetadata
	metadata.LangGraph.Raw = e.RawEvent.Value
	asked.Metadata = jsonx.Must(metadata)
	d.transcript.Approval(asked.approval(&d.calls))
}

// withoutLangChainMessages returns a state without the thread's messages. LangGraph's adapter
// puts them all in each snapshot, but reads them only from its own store.
func withoutLangChainMessages(state json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	var messages []langChainMessage
	if json.Unmarshal(state, &members) != nil || json.Unmarshal(members["messages"], &messages) != nil {
		return state
	}
	if !slices.ContainsFunc(messages, func(m langChainMessage) bool { return m.Type == "human" && m.ID != "" }) {
		return state
	}
	members["messages"] = json.RawMessage("[]")
	return jsonx.Must(members)
}

type langChainMessage struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

type langChainAction struct {
	Name string `json:"name"`
	Args any    `json:"args"`
}

// langChainActions returns the calls that an interrupt of LangChain's human-in-the-loop middleware is about.
func langChainActions(value json.RawMessage) []langChainAction {
	var request struct {
		JavaScript []langChainAction `json:"actionRequests"`
		Python     []langChainAction `json:"action_requests"`
	}
	_ = json.Unmarshal(value, &request) // other interrupts have other values
	return append(request.JavaScript, request.Python...)
}

// langChainDecisions gives each action the review's one decision.
func langChainDecisions(decision remoterun.Decision, actions int) map[string][]map[string]string {
	each := map[string]string{"type": "approve"}
	if !decision.Confirmed {
		each = map[string]string{"type": "reject", "message": decision.Reason}
	}
	return map[string][]map[string]string{"decisions": slices.Repeat([]map[string]string{each}, actions)}
}
