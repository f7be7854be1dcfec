package prompt

import (
	"iter"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
)

// A block is kept or dropped whole: one message, or calls with their results.
type block struct {
	messages []model.Message
	// seq is that of its turn's start, or of a person's reply. It never decreases
	// from one block to the next.
	seq int64
	// failed means that the model failed in its turn.
	failed bool
	// outcomes holds the tool and the status of each call.
	outcomes []string
}

func (b block) hasCalls() bool { return len(b.messages[0].Calls) > 0 }

func (b block) hasImages() bool { return len(b.messages[0].Images) > 0 }

func (b block) isFromUser() bool { return b.messages[0].Role == model.RoleUser }

func (b block) tokens() (total int) {
	for _, m := range b.messages {
		total += models.MessageTokens(m)
	}
	return total
}

func tokensOf(blocks []block) (total int) {
	for _, b := range blocks {
		total += b.tokens()
	}
	return total
}

func tokensOfRole(blocks []block, role string) (total int) {
	for m := range messagesOf(blocks, role) {
		total += models.MessageTokens(*m)
	}
	return total
}

// messagesOf yields the messages with one role, to be read or changed.
func messagesOf(blocks []block, role string) iter.Seq[*model.Message] {
	return func(yield func(*model.Message) bool) {
		for _, b := range blocks {
			for i := range b.messages {
				if b.messages[i].Role == role && !yield(&b.messages[i]) {
					return
				}
			}
		}
	}
}
