package agui

import (
	"cmp"
	"encoding/json"
	"regexp"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// readableName matches a reason that can name a review, as a tool's name does.
var readableName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

type interrupt struct {
	ID             string          `json:"id"`
	Reason         string          `json:"reason"`
	Message        string          `json:"message"`
	ToolCallID     string          `json:"toolCallId"`
	ResponseSchema json.RawMessage `json:"responseSchema"`
	ExpiresAt      string          `json:"expiresAt"`
	Metadata       json.RawMessage `json:"metadata"`
}

// A question is what a reviewer is shown of an interrupt that names no call.
type question struct {
	Reason  string          `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	Details json.RawMessage `json:"details,omitempty"`
}

// An answerForm says how an interrupt wants its decision. The zero value is for one that does not say.
type answerForm struct {
	// Boolean and Approved mean that its schema asks for true or false, alone or as the member `approved`.
	Boolean  bool `json:"boolean,omitempty"`
	Approved bool `json:"approved,omitempty"`
	// Actions counts those that LangChain's human-in-the-loop middleware wants a decision on.
	Actions int `json:"actions,omitempty"`
}

// approval looks in `made` for the call that LangChain's middleware asks about, as that names no id.
func (i interrupt) approval(made *calls) remoterun.Approval {
	var schema struct {
		Type       any                        `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	_ = json.Unmarshal(i.ResponseSchema, &schema) // an interrupt may have none
	form := answerForm{Boolean: schema.Type == "boolean", Approved: schema.Properties["approved"] != nil}

	name := "approval"
	if readableName.MatchString(i.Reason) {
		name = i.Reason
	}
	asked := question{Reason: i.Reason, Message: i.Message, Details: i.Metadata}
	if value := langGraphValue(i.Metadata); value != nil {
		asked = question{Message: i.Message, Details: withoutMessage(value)}
		actions := langChainActions(value)
		form.Actions = len(actions)
		if len(actions) == 1 && readableName.MatchString(actions[0].Name) {
			name = actions[0].Name
			i.ToolCallID = cmp.Or(i.ToolCallID, made.waitingID(name, actions[0].Args))
		}
	}

	expiresAt, _ := time.Parse(time.RFC3339, i.ExpiresAt) // any other form means no expiry
	return remoterun.Approval{
		ID:        i.ID,
		Call:      remoterun.ToolCall{ID: i.ToolCallID, Name: name, Arguments: string(jsonx.Must(asked))},
		Message:   i.Message,
		ExpiresAt: expiresAt,
		Data:      jsonx.Must(form),
	}
}

type resumeEntry struct {
	InterruptID string `json:"interruptId"`
	Status      string `json:"status"`
	Payload     any    `json:"payload"`
}

type approvalPayload struct {
	Approved bool   `json:"approved"`
	Reason   string `json:"reason,omitempty"`
}

// resumeWith answers in the form that the interrupt asked for. If it asked for none, a refusal
// is `cancelled`, because the agent may take any resolved interrupt for a yes.
func resumeWith(decision remoterun.Decision) resumeEntry {
	var form answerForm
	_ = json.Unmarshal(decision.Data, &form) // another protocol's approval gives the zero form
	entry := resumeEntry{
		InterruptID: decision.ID,
		Status:      "resolved",
		Payload:     approvalPayload{Approved: decision.Confirmed, Reason: decision.Reason},
	}
	switch {
	case form.Actions > 0:
		entry.Payload = langChainDecisions(decision, form.Actions)
	case form.Boolean:
		entry.Payload = decision.Confirmed
	case !form.Approved && !decision.Confirmed:
		entry.Status = "cancelled"
	}
	return entry
}
