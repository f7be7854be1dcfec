package model

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// What stands in where a provider needs a message and the history has none.
const (
	openingText     = "(The conversation begins.)"
	continueText    = "(Continue.)"
	emptyResultText = "(No output.)"
	lostImageText   = "(The user sent an image that could not be shown to you.)"
)

const (
	maxCallID   = 40 // OpenAI's limit
	maxToolName = 64
)

var notInNames = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// tidy returns a copy of history that a provider will take: no empty message,
// unique and well-formed call ids, and the turns and images that q asks for.
func tidy(history []Message, q quirk) []Message {
	strict := q&strictTurns != 0
	messages := make([]Message, 0, len(history)+2)
	var ids callIDs
	for _, m := range history {
		if strings.TrimSpace(m.Text) == "" {
			m.Text = ""
		}
		switch {
		case m.Role == RoleTool:
			m.CallID = ids.answer(m.CallID)
			if m.Text == "" {
				m.Text = emptyResultText
			}
		case len(m.Calls) > 0:
			m.Calls = ids.open(m.Calls)
		case len(m.Images) > 0:
			m = withoutLostImages(m, q)
		case m.Text == "":
			continue
		}
		if n := len(messages); strict && n > 0 && m.Role != RoleTool && messages[n-1].Role == m.Role {
			m.Text = paragraphs(messages[n-1].Text, m.Text)
			m.Images = slices.Concat(messages[n-1].Images, m.Images)
			messages = messages[:n-1]
		}
		messages = append(messages, m)
	}
	if len(messages) == 0 || strict && messages[0].Role != RoleUser {
		messages = slices.Insert(messages, 0, Message{Role: RoleUser, Text: openingText})
	}
	if strict && messages[len(messages)-1].Role == RoleAssistant {
		messages = append(messages, Message{Role: RoleUser, Text: continueText})
	}
	return messages
}

func paragraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

func withoutLostImages(m Message, q quirk) Message {
	kept := slices.DeleteFunc(slices.Clone(m.Images), func(url string) bool {
		return q&noImages != 0 || q&noLinkedImages != 0 && !strings.HasPrefix(url, "data:")
	})
	if len(kept) < len(m.Images) {
		m.Text = paragraphs(m.Text, lostImageText)
	}
	m.Images = kept
	return m
}

// callIDs renames the calls whose ids a provider would refuse, and their results.
type callIDs struct {
	used    map[string]bool
	pending map[string][]string // the latest calls' new ids, by their old ones
}

func (ids *callIDs) open(calls []Call) []Call {
	if ids.used == nil {
		ids.used, ids.pending = map[string]bool{}, map[string][]string{}
	}
	clear(ids.pending)
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		id := call.ID
		for n := len(ids.used); id == "" || len(id) > maxCallID || ids.used[id] || notInNames.MatchString(id); n++ {
			id = fmt.Sprintf("call%05d", n)
		}
		ids.used[id] = true
		ids.pending[call.ID] = append(ids.pending[call.ID], id)
		call.ID = id

		// The model may have made the name up.
		call.Name = notInNames.ReplaceAllString(call.Name, "_")
		if call.Name = call.Name[:min(len(call.Name), maxToolName)]; call.Name == "" {
			call.Name = "unnamed"
		}
		if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
	}
	return calls
}

func (ids *callIDs) answer(id string) string {
	renamed := ids.pending[id]
	if len(renamed) == 0 {
		return id
	}
	ids.pending[id] = renamed[1:]
	return renamed[0]
}

// objectSchema returns a tool's schema with the type and properties that
// providers insist on.
func objectSchema(schema json.RawMessage) json.RawMessage {
	var keys map[string]json.RawMessage
	if json.Unmarshal(schema, &keys) != nil || keys == nil {
		keys = map[string]json.RawMessage{}
	}
	if string(keys["type"]) == `"object"` && present(keys["properties"]) {
		return schema
	}
	keys["type"] = json.RawMessage(`"object"`)
	if !present(keys["properties"]) {
		keys["properties"] = json.RawMessage(`{}`)
	}
	schema, _ = json.Marshal(keys) // every part of it has just been decoded
	return schema
}

func (r *Request) forcesTool() bool {
	return r.ForceTool != "" && slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == r.ForceTool })
}
