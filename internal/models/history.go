package models

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// What stands in where a provider needs a message and the history has none.
const (
	openingText     = "(The conversation begins.)"
	continueText    = "(Continue.)"
	emptyResultText = "(No output.)"
	resultsReadText = "(I have read the results.)"
	lostImageText   = "(The user sent an image that could not be shown to you.)"
)

const (
	// callIDLength is the one length that Mistral takes. The others take any up to 40.
	callIDLength = 9
	maxToolName  = 64
)

var notInNames = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// tidy returns a copy of the request's history that a provider will take: no empty
// message, unique and well-formed call ids, and the turns that q asks for. The
// message at newest holds the request's Context, so only those before it can be cached.
func tidy(req *Request, q quirk) (messages []Message, newest int) {
	strict := q&strictTurns != 0
	messages = make([]Message, 0, len(req.Messages)+2)
	var ids callIDs
	for _, m := range req.Messages {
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
		case m.Text == "" && len(m.Images) == 0:
			continue
		}
		if q&noUserAfterTool != 0 && m.Role == RoleUser && lastRole(messages) == RoleTool {
			messages = append(messages, Message{Role: RoleAssistant, Text: resultsReadText})
		}
		if strict && m.Role != RoleTool && lastRole(messages) == m.Role {
			last := len(messages) - 1
			m.Text = paragraphs(messages[last].Text, m.Text)
			m.Images = slices.Concat(messages[last].Images, m.Images)
			messages = messages[:last]
		}
		messages = append(messages, m)
	}
	if newestUser(messages) < 0 || strict && messages[0].Role != RoleUser {
		messages = slices.Insert(messages, 0, Message{Role: RoleUser, Text: openingText})
	}
	if strict && lastRole(messages) == RoleAssistant {
		messages = append(messages, Message{Role: RoleUser, Text: continueText})
	}
	newest = newestUser(messages)
	messages[newest].Text = paragraphs(req.Context, messages[newest].Text)
	if q&noState != 0 {
		removeState(messages)
	} else if q&noEarlierState != 0 {
		removeState(messages[:newest])
	}
	return messages, newest
}

// removeState changes only tidy's own copies.
func removeState(messages []Message) {
	for i, m := range messages {
		messages[i].Extra = nil
		for j := range m.Calls {
			m.Calls[j].Extra = nil
		}
	}
}

func lastRole(messages []Message) string {
	if len(messages) == 0 {
		return ""
	}
	return messages[len(messages)-1].Role
}

// newestUser returns the index of the last user message, or -1.
func newestUser(messages []Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == RoleUser {
			return i
		}
	}
	return -1
}

func paragraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

// WithoutImages returns m with a note in place of the images for which lost is true.
func WithoutImages(m Message, lost func(url string) bool) Message {
	kept := slices.DeleteFunc(slices.Clone(m.Images), lost)
	if len(kept) < len(m.Images) && !strings.HasSuffix(m.Text, lostImageText) {
		m.Text = paragraphs(m.Text, lostImageText)
	}
	m.Images = kept
	return m
}

// callIDs gives calls and their results ids that every provider takes. An id
// depends on its call alone, so it stays the same as the history is trimmed.
type callIDs struct {
	used    map[string]bool
	pending map[string][]string // the latest calls' new ids, by their old ones
}

func (ids *callIDs) open(calls []Call) []Call {
	if ids.used == nil {
		ids.used = map[string]bool{}
		ids.pending = map[string][]string{}
	}
	clear(ids.pending)
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		id := shortID(call.ID)
		for ids.used[id] {
			id = shortID(id)
		}
		ids.used[id] = true
		ids.pending[call.ID] = append(ids.pending[call.ID], id)
		call.ID = id

		// The model may have made the name up.
		call.Name = notInNames.ReplaceAllString(call.Name, "_")
		call.Name = call.Name[:min(len(call.Name), maxToolName)]
		if call.Name == "" {
			call.Name = "unnamed"
		}
		if !strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") || !json.Valid([]byte(call.Arguments)) {
			call.Arguments = "{}"
		}
	}
	return calls
}

func shortID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])[:callIDLength]
}

func (ids *callIDs) answer(id string) string {
	renamed := ids.pending[id]
	if len(renamed) == 0 {
		return id
	}
	ids.pending[id] = renamed[1:]
	return renamed[0]
}

// callableTools returns the tools that the reply may call.
func callableTools(r *Request) []Tool {
	if r.NoCalls {
		return nil
	}
	return r.Tools
}

// forcesTool reports whether the request should name a tool to call.
func forcesTool(r *Request, q quirk) bool {
	named := func(t Tool) bool { return t.Name == r.ForceTool }
	return r.ForceTool != "" && q&noToolChoice == 0 && slices.ContainsFunc(callableTools(r), named)
}
