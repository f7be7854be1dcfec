package prompt

import (
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
)

// clipLimits holds the most that each kind of earlier text may take.
type clipLimits struct {
	result  int // a tool's result
	message int // a user's message
	reply   int // the model's reply
}

const argumentsClipped = `{"note":"The arguments are too long to repeat."}`

func (l clipLimits) of(m *model.Message) (tokens int, note string) {
	switch m.Role {
	case model.RoleTool:
		return max(l.result, shortestClip), resultClipped
	case model.RoleUser:
		return l.message, messageClipped
	}
	return l.reply, messageClipped
}

func (l clipLimits) apply(m *model.Message) {
	tokens, note := l.of(m)
	m.Text = clip(m.Text, tokens, note)
	l.shortenCalls(m)
}

// shortenCalls treats the model's reasoning as a result, and arguments as a message.
// Neither is valid in part.
func (l clipLimits) shortenCalls(m *model.Message) {
	if len(m.Extra) > l.result*models.BytesPerToken {
		m.Extra = nil
	}
	m.Calls = slices.Clone(m.Calls)
	for i, call := range m.Calls {
		if len(call.Arguments) > l.message*models.BytesPerToken {
			m.Calls[i].Arguments = argumentsClipped
		}
	}
}

// tokensAfter is the size that apply would leave, found without copying any text.
func (l clipLimits) tokensAfter(blocks []block) (total int) {
	for _, b := range blocks {
		for _, m := range b.messages {
			tokens, _ := l.of(&m)
			m.Text = m.Text[:min(len(m.Text), tokens*models.BytesPerToken)]
			l.shortenCalls(&m)
			total += models.MessageTokens(m)
		}
	}
	return total
}
