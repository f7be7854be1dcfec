package remoterun

import (
	"slices"
	"strconv"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
)

// A Conversation is a session's history, in the order in which its remote agent saw it.
type Conversation struct {
	// Seen ends with the agent's last run.
	Seen []Message
	// Unseen holds what users and people have said since, up to the running turn's input.
	Unseen []Message
}

// AsksAnew reports whether a user's message that the agent has not seen waits for an answer.
func (c Conversation) AsksAnew() bool {
	return len(c.Unseen) > 0 && c.Unseen[len(c.Unseen)-1].Role == model.RoleUser
}

// Whole returns all of the conversation, in a form that asks for a reply.
func (c Conversation) Whole(runID string) []Message {
	messages := slices.Concat(c.Seen, c.Unseen)
	if len(messages) > 0 {
		last := messages[len(messages)-1]
		if last.Role == model.RoleUser || len(last.Calls()) > 0 {
			return messages
		}
	}
	return append(messages, UserMessage(ownID(runID), prompt.ContinueNote))
}

// ownID names a message that the agent did not write. A mid would not do, as a client
// could choose that of one of the agent's messages, and so replace it.
func ownID(name string) string { return "turnway-" + name }

// A reader turns a session's events into a Conversation.
type reader struct {
	prompt.History
	runs runIndex
	seen []Message
	// unseen holds what no run has been given. The first `taken` of them belong to a turn that has started.
	unseen []Message
	taken  int
}

// Read returns the conversation of a history. The history's size is not limited yet: see Fit.
func Read(h prompt.History) Conversation {
	r := reader{History: h, runs: indexRuns(h.Window, h.TurnID)}
	for i, message := range h.Earlier {
		r.seen = append(r.seen, textMessage(ownID("earlier-"+strconv.Itoa(i)), message.Role, message.Text))
	}
	for _, entry := range h.Window {
		r.add(entry)
	}
	return Conversation{Seen: r.seen, Unseen: r.unseen[:r.taken]}
}

func (r *reader) add(e session.Entry) {
	id := ownID(strconv.FormatInt(e.Seq, 10))
	switch p := e.Payload.(type) {
	case *session.UserMessage:
		message := UserMessage(id, r.UserText(p))
		message.Images = p.Images
		r.unseen = append(r.unseen, message)
	case *session.Trigger:
		r.unseen = append(r.unseen, UserMessage(id, prompt.TriggerNote(p.Name)))
	case *session.HumanMessage:
		r.unseen = append(r.unseen, textMessage(id, model.RoleAssistant, prompt.PersonPrefix+p.Text))
		if r.runs.runningSince == 0 || e.Seq < r.runs.runningSince {
			r.taken = len(r.unseen)
		}
	case *session.TurnStarted:
		if p.Attempt == 1 && p.Through != 0 {
			r.taken = len(r.unseen)
		}
	case *session.RemoteStarted:
		if !p.Resumes {
			r.giveTaken()
		}
		r.seen = r.runs.appendMessages(r.seen, p)
	case *session.AgentMessage:
		if !r.runs.turns[p.TurnID] { // it is the greeting, or a model's reply
			r.giveTaken()
			r.seen = append(r.seen, textMessage(id, model.RoleAssistant, prompt.Markdown(prompt.ItemsOf(p.Props()))))
		}
	}
}

func (r *reader) giveTaken() {
	r.seen = append(r.seen, r.unseen[:r.taken]...)
	r.unseen = r.unseen[r.taken:]
	r.taken = 0
}

// Fit drops the oldest messages that do not fit in tokens, so that the rest begin with a
// user's. It keeps the last `keep` messages, and all from the user's last one on.
func Fit(messages []Message, tokens, keep int) []Message {
	lastUser := len(messages) - len(SinceUser(messages)) - 1
	mustKeep := max(min(lastUser, len(messages)-keep), 0)
	first := mustKeep
	for i, message := range slices.Backward(messages) {
		tokens -= message.tokens()
		if tokens < 0 {
			return messages[first:]
		}
		if message.Role == model.RoleUser {
			first = min(i, mustKeep)
		}
	}
	return messages
}
