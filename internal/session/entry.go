package session

import (
	"fmt"
	"reflect"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/stream"
)

// A Payload is a pointer to one of the types in payloadTypes.
type Payload any

// payloadTypes gives each event type's name in the log.
var payloadTypes = map[string]reflect.Type{
	"session_created":   reflect.TypeFor[Created](),
	"user_message":      reflect.TypeFor[UserMessage](),
	"trigger":           reflect.TypeFor[Trigger](),
	"turn_started":      reflect.TypeFor[TurnStarted](),
	"agent_message":     reflect.TypeFor[AgentMessage](),
	"turn_ended":        reflect.TypeFor[TurnEnded](),
	"error":             reflect.TypeFor[Failure](),
	"cancel":            reflect.TypeFor[Cancel](),
	"tool_call":         reflect.TypeFor[ToolCall](),
	"review_request":    reflect.TypeFor[ReviewRequest](),
	"review_decision":   reflect.TypeFor[ReviewDecision](),
	"tool_started":      reflect.TypeFor[ToolStarted](),
	"tool_result":       reflect.TypeFor[ToolResult](),
	"remote_started":    reflect.TypeFor[RemoteStarted](),
	"remote_ended":      reflect.TypeFor[RemoteEnded](),
	"output":            reflect.TypeFor[Output](),
	"handoff_requested": reflect.TypeFor[HandoffRequested](),
	"takeover":          reflect.TypeFor[Takeover](),
	"handback":          reflect.TypeFor[Handback](),
	"human_message":     reflect.TypeFor[HumanMessage](),
	"node_entered":      reflect.TypeFor[NodeEntered](),
	"rewind":            reflect.TypeFor[Rewind](),
	"completed":         reflect.TypeFor[Completed](),
	"delivery":          reflect.TypeFor[Delivery](),
	"consent":           reflect.TypeFor[Consent](),
	"channel_notice":    reflect.TypeFor[ChannelNotice](),
}

var typeNames = func() map[reflect.Type]string {
	names := make(map[reflect.Type]string, len(payloadTypes))
	for name, t := range payloadTypes {
		names[t] = name
	}
	return names
}()

// An Entry is a decoded event. Its Payload is nil if this release does not know
// the type, and is shared: never change it.
type Entry struct {
	Seq     int64
	Time    time.Time
	Type    string
	Data    []byte
	Payload Payload
}

// Decode reads an event of the log.
func Decode(e *stream.Event) (Entry, error) {
	entry := Entry{Seq: e.Seq, Time: e.Time, Type: e.Type, Data: e.Data}
	if t, known := payloadTypes[e.Type]; known {
		entry.Payload = reflect.New(t).Interface()
		if err := jsonx.Unmarshal(e.Data, entry.Payload); err != nil {
			return entry, fmt.Errorf("decode event %d (%s): %w", e.Seq, e.Type, err)
		}
	}
	return entry, nil
}

func encode(p Payload) []byte {
	if _, sanitized := p.(*AgentMessage); sanitized {
		return jsonx.Verbatim(p)
	}
	return jsonx.Must(p)
}

// Event is the entry as the log yields it.
func (e Entry) Event() *stream.Event {
	return &stream.Event{Seq: e.Seq, Time: e.Time, Type: e.Type, Data: e.Data}
}

// Warm compiles the codecs that every turn uses.
func Warm() {
	jsonx.Warm(&checkpoint{}, &Created{}, &UserMessage{}, &TurnStarted{}, &AgentMessage{}, &userTurn{})
}
