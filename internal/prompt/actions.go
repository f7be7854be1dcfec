package prompt

import (
	"fmt"

	"github.com/turnway/turnway/internal/session"
)

const (
	maxActions     = 5
	maxActionRunes = 4000
)

// Actions tells how a flow's latest action nodes went. They are no part of the
// history, as the model did not call them.
func Actions(window []session.Entry) []string {
	var results []*session.ToolResult
	var callID string // an action's result follows it before any other call
	for _, e := range window {
		switch p := e.Payload.(type) {
		case *session.ToolCall:
			if p.NodeID != "" {
				callID = p.CallID
			}
		case *session.ToolResult:
			if p.CallID == callID {
				results = append(results, p)
			}
		}
	}
	var actions []string
	for _, r := range results[max(len(results)-maxActions, 0):] {
		actions = append(actions, fmt.Sprintf("%s: %s %.*s", r.Tool, r.Status, maxActionRunes, r.Output))
	}
	return actions
}
