package httpchat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
)

// These stand in where a provider needs a message and the history has none.
const (
	openingText     = "(The conversation begins.)"
	continueText    = "(Continue.)"
	emptyResultText = "(No output.)"
	resultsReadText = "(I have read the results.)"
)

// History returns a copy of the request's history that a provider will take: it has no
// empty message, unique and well-formed call ids, and the turns that q asks for. The
// message at newest holds the request's Context, so only those before it can be cached.
func History(req *model.Request, q Quirks) (messages []model.Message, newest int) {
	messages = make([]model.Message, 0, len(req.Messages)+2)
	var ids callIDs
	for _, m := range req.Messages {
		if strings.TrimSpace(m.Text) == "" {
			m.Text = ""
		}
		switch {
		case m.Role == model.RoleTool:
			m.CallID = ids.renameResult(m.CallID)
			m.Text = cmp.Or(m.Text, emptyResultText)
		case len(m.Calls) > 0:
			m.Calls = ids.renameCalls(m.Calls)
		case m.Text == "" && len(m.Images) == 0:
			continue
		}
		messages = appendMessage(messages, m, q)
	}

	strict := q.Has(StrictTurns)
	if newestUser(messages) < 0 || strict && messages[0].Role != model.RoleUser {
		messages = slices.Insert(messages, 0, model.Message{Role: model.RoleUser, Text: openingText})
	}
	if strict && lastRole(messages) == model.RoleAssistant {
		messages = append(messages, model.Message{Role: model.RoleUser, Text: continueText})
	}

	newest = newestUser(messages)
	messages[newest].Text = models.JoinParagraphs(req.Context, messages[newest].Text)
	if q.Has(NoState) {
		removeState(messages)
	} else if q.Has(NoEarlierState) {
		removeState(messages[:newest])
	}
	return messages, newest
}

// appendMessage adds m in a way that keeps the order of roles that q asks for.
func appendMessage(messages []model.Message, m model.Message, q Quirks) []model.Message {
	if q.Has(NoUserAfterTool) && m.Role == model.RoleUser && lastRole(messages) == model.RoleTool {
		messages = append(messages, model.Message{Role: model.RoleAssistant, Text: resultsReadText})
	}
	if q.Has(StrictTurns) && m.Role != model.RoleTool && lastRole(messages) == m.Role {
		last := len(messages) - 1
		m.Text = models.JoinParagraphs(messages[last].Text, m.Text)
		m.Images = slices.Concat(messages[last].Images, m.Images)
		messages = messages[:last]
	}
	return append(messages, m)
}

// removeState changes only History's own copies.
func removeState(messages []model.Message) {
	for i, m := range messages {
		messages[i].Extra = nil
		for j := range m.Calls {
			m.Calls[j].Extra = nil
		}
	}
}

func lastRole(messages []model.Message) string {
	if len(messages) == 0 {
		return ""
	}
	return messages[len(messages)-1].Role
}

// newestUser returns the index of the last user message, or -1.
func newestUser(messages []model.Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == model.RoleUser {
			return i
		}
	}
	return -1
}

// CallableTools returns the tools that the reply may call.
func CallableTools(req *model.Request) []model.Tool {
	if req.NoCalls {
		return nil
	}
	return req.Tools
}

// ForcesTool reports whether the request should name a tool to call.
func ForcesTool(req *model.Request, q Quirks) bool {
	if req.ForceTool == "" || q.Has(NoToolChoice) {
		return false
	}
	return slices.ContainsFunc(CallableTools(req), func(t model.Tool) bool { return t.Name == req.ForceTool })
}
