package prompt

import (
	"fmt"
	"slices"

	"github.com/turnway/turnway/internal/session"
)

const (
	maxActions     = 5
	maxActionRunes = 4000
)

// actionResults describes the results of a flow's latest action nodes. They are not
// part of the history, as the model did not call them.
func actionResults(window []session.Entry, omitted []session.Omission) []string {
	var results []*session.ToolResult
	var callID string // an action's result follows it before any other call
	var turn int64
	for _, e := range window {
		switch p := e.Payload.(type) {
		case *session.TurnStarted:
			turn = e.Seq
		case *session.ToolCall:
			if p.NodeID != "" {
				callID = p.CallID
			}
		case *session.ToolResult:
			if p.CallID != callID {
				continue
			}
			omitsResult := func(o session.Omission) bool { return omitsCalls(o) && covers(o, turn) }
			if slices.ContainsFunc(omitted, omitsResult) {
				p = &session.ToolResult{Tool: p.Tool, Status: p.Status}
			}
			results = append(results, p)
		}
	}

	var lines []string
	for _, r := range results[max(len(results)-maxActions, 0):] {
		lines = append(lines, fmt.Sprintf("%s: %s %.*s", r.Tool, r.Status, maxActionRunes, r.Output))
	}
	return lines
}
