package remotetest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// A Request is one run's. Its methods give the same form for every protocol.
type Request struct {
	Header http.Header
	Body   gt.JSON

	protocol string
}

// Thread is the thread's id.
func (r Request) Thread() string {
	return cmp.Or(r.Body.Text("threadId"), r.Body.Text("id"), r.Header.Get("Turnway-Thread-Id"))
}

// Caller is the object `turnway`, or what the headers say in its place.
func (r Request) Caller() gt.JSON {
	if r.protocol != agent.ProtocolOpenAI {
		return cmp.Or(r.Body.Get("forwardedProps.turnway"), r.Body.Get("turnway"))
	}
	caller := map[string]any{
		"agentId":   r.Header.Get("Turnway-Agent-Id"),
		"sessionId": r.Header.Get("Turnway-Session-Id"),
		"turnId":    r.Header.Get("Turnway-Turn-Id"),
		"channel":   r.Header.Get("Turnway-Channel"),
	}
	for _, name := range []string{"user", "inputs", "preview", "sandbox"} {
		var value any
		if jsonx.Unmarshal([]byte(r.Header.Get("Turnway-"+name)), &value) == nil {
			caller[name] = value
		}
	}
	return gt.JSON(jsonx.Must(caller))
}

// Said lists the history's texts as "role: text", with " | " between them.
func (r Request) Said() string {
	var lines []string
	for _, message := range r.Body.List("messages") {
		role := message.Text("role")
		text := message.Text("content")
		for _, part := range message.List(`parts.#(type=="text")#.text`) {
			text += part.Text("@this")
		}
		if text != "" && role != "tool" && role != "reasoning" {
			lines = append(lines, role+": "+text)
		}
	}
	return strings.Join(lines, " | ")
}

// Decisions lists the answers to approvals as "id:true" or "id:false".
func (r Request) Decisions() (decisions []string) {
	for _, entry := range r.Body.List("resume") {
		decisions = append(decisions, entry.Text("interruptId")+":"+entry.Text("payload.approved"))
	}
	for _, message := range r.Body.List("messages") {
		for _, approval := range message.List(`parts.#(state=="approval-responded")#.approval`) {
			decisions = append(decisions, approval.Text("id")+":"+approval.Text("approved"))
		}
	}
	return decisions
}

func (r Request) check() error {
	messages := r.Body.List("messages")
	switch {
	case r.Thread() == "" || r.Caller().Text("sessionId") == "":
		return errors.New("it names no thread or no session")
	case len(messages) == 0:
		return errors.New("it has no messages")
	case r.protocol == agent.ProtocolOpenAI:
		return nil
	}

	ids := map[string]bool{"": true}
	for _, message := range messages {
		if ids[message.Text("id")] {
			return fmt.Errorf("a message's id is missing or repeated: %s", message)
		}
		ids[message.Text("id")] = true
	}
	return checkResults(messages, len(r.Decisions()) > 0)
}

// checkResults wants a result for each call, unless the run goes on from that call's message.
func checkResults(messages []gt.JSON, resumes bool) error {
	open := map[string]bool{}
	for _, message := range messages {
		if message.Text("role") == "user" && len(open) > 0 {
			return fmt.Errorf("a user's message follows calls that have no result: %v", open)
		}
		for _, call := range message.List("toolCalls") {
			open[call.Text("id")] = true
		}
		delete(open, message.Text("toolCallId"))
		for _, part := range message.List("parts") {
			if part.Text("toolCallId") != "" && !strings.HasPrefix(part.Text("state"), "output-") {
				open[part.Text("toolCallId")] = true
			}
		}
	}
	if len(open) > 0 && !resumes {
		return fmt.Errorf("calls have no result: %v", open)
	}
	return nil
}
