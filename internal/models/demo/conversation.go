package demo

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/tools"
)

// A conversation reads a request.
type conversation struct{ *model.Request }

func (c conversation) tool(name string) (model.Tool, bool) {
	if i := slices.IndexFunc(c.Tools, func(t model.Tool) bool { return t.Name == name }); i >= 0 {
		return c.Tools[i], true
	}
	return model.Tool{}, false
}

func (c conversation) offers(name string) bool {
	_, ok := c.tool(name)
	return ok
}

// question returns the user's last message, and what the agent said before it.
// The server's note of a hand-back is not the user's.
func (c conversation) question() (asked, before string) {
	found := false
	for _, m := range slices.Backward(c.Messages) {
		if m.Role == model.RoleUser && !found && !strings.HasPrefix(m.Text, handedBack) {
			asked = strings.ToValidUTF8(m.Text[:min(len(m.Text), maxQuestionBytes)], "")
			found = true
		} else if m.Role == model.RoleAssistant && found {
			return strings.TrimSpace(asked), m.Text
		}
	}
	return strings.TrimSpace(asked), ""
}

// A result is a tool's answer, with the call that it answers.
type result struct {
	call   model.Call
	Status string          `json:"status"`
	Output json.RawMessage `json:"output"`
}

func (c conversation) results() (results []result) {
	calls := map[string]model.Call{}
	for _, m := range c.Messages {
		for _, call := range m.Calls {
			calls[call.ID] = call
		}
		if m.Role == model.RoleTool {
			r := result{call: calls[m.CallID], Status: tools.StatusError}
			if start := strings.IndexByte(m.Text, '{'); start >= 0 {
				_ = json.NewDecoder(strings.NewReader(m.Text[start:])).Decode(&r) // what cannot be read is an error
			}
			results = append(results, r)
		}
	}
	return results
}

// newResult returns a result that the agent has yet to speak of. What the user
// wrote during a review may follow a refund's.
func (c conversation) newResult() (result, bool) {
	for i, m := range slices.Backward(c.Messages) {
		if m.Role == model.RoleAssistant {
			break
		}
		if m.Role == model.RoleTool {
			results := c.results()
			r := results[len(results)-1]
			isLastMessage := i == len(c.Messages)-1
			isRefundOutcome := r.call.Name == refundOrder && r.Status != tools.StatusCancelled
			return r, isLastMessage || isRefundOutcome
		}
	}
	return result{}, false
}
