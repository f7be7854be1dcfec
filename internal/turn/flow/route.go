package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	// RouteTool is the function through which the model answers a Question.
	RouteTool = "route"
	// MaxRoutingBytes is the most that is read of an answer in text.
	MaxRoutingBytes = 16 << 10
	// maxCaptureBytes bounds a variable, which every later commit rewrites.
	maxCaptureBytes = 2 << 10
	stay            = "(stay)"
)

// A Question asks the model, after it has answered at a node, which edge to take and
// what values the user has given for the node's variables.
type Question struct {
	Choices  []Edge
	Captures []Capture
}

// A Routing is the answer. Next is "" to stay.
type Routing struct {
	Next      string         `json:"next"`
	Variables decimal.Values `json:"variables"`
}

// Instructions is the system prompt of the question.
func (q Question) Instructions() string {
	var b strings.Builder
	b.WriteString("You route a conversation, and do not take part in it. Call " + RouteTool + " once.\n" +
		"Set next to the step whose condition the conversation now meets, or to " + stay + " if none does:\n")
	for _, choice := range q.Choices {
		fmt.Fprintf(&b, "- %s: %s\n", choice.NodeID, choice.Condition)
	}
	if len(q.Captures) > 0 {
		b.WriteString("Set each of the variables that the user has given. Leave the others out; never guess.\n")
	}
	return b.String()
}

// Schema is the JSON Schema of RouteTool's arguments.
func (q Question) Schema() json.RawMessage {
	nextIDs := []string{stay}
	for _, choice := range q.Choices {
		if !slices.Contains(nextIDs, choice.NodeID) {
			nextIDs = append(nextIDs, choice.NodeID)
		}
	}

	properties := map[string]any{"next": map[string]any{"type": "string", "enum": nextIDs}}
	if len(q.Captures) > 0 {
		variables := map[string]any{}
		for _, c := range q.Captures {
			variables[c.Name] = map[string]string{
				"type":        cmp.Or(c.Type, "string"),
				"description": cmp.Or(c.Description, c.Name),
			}
		}
		properties["variables"] = map[string]any{"type": "object", "properties": variables}
	}
	return jsonx.Must(map[string]any{"type": "object", "properties": properties, "required": []string{"next"}})
}

// Read takes the call's arguments, or the text of a model that made no call: the
// same JSON, or a bare id. Whatever was not asked for is left out.
func (q Question) Read(answer []byte) Routing {
	var given Routing
	if open := bytes.IndexByte(answer, '{'); open >= 0 {
		_ = json.NewDecoder(bytes.NewReader(answer[open:])).Decode(&given) // unreadable means stay
	} else {
		given.Next = strings.Trim(string(answer), " \r\n\"'`.")
	}

	routing := Routing{Variables: map[string]any{}}
	if slices.ContainsFunc(q.Choices, func(e Edge) bool { return e.NodeID == given.Next }) {
		routing.Next = given.Next
	}
	for _, c := range q.Captures {
		if value, ok := c.convert(given.Variables[c.Name]); ok {
			routing.Variables[c.Name] = value
		}
	}
	return routing
}

func (c Capture) convert(value any) (any, bool) {
	var text string
	switch v := value.(type) {
	case string:
		text = strings.TrimSpace(v)
	case float64, bool:
		text = string(jsonx.Must(v))
	}

	switch c.Type {
	case "number":
		return decimal.Value(text), decimal.Valid(text) && len(text) <= maxCaptureBytes
	case "boolean":
		b, err := strconv.ParseBool(text)
		return b, err == nil
	}
	return text, text != "" && len(text) <= maxCaptureBytes
}
