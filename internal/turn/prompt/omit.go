package prompt

import (
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
)

func isInline(image string) bool { return strings.HasPrefix(image, "data:") }

func isLink(image string) bool { return !isInline(image) }

func covers(o session.Omission, seq int64) bool { return o.From <= seq && seq <= o.Through }

func omitsCalls(o session.Omission) bool {
	return o.What == session.OmitCalls || o.What == session.OmitMessages
}

// omit returns the blocks without what the omissions cover.
func omit(blocks []block, omissions []session.Omission) []block {
	if len(omissions) == 0 {
		return blocks
	}
	kept := make([]block, 0, len(blocks))
	for _, b := range blocks {
		for _, o := range omissions {
			if covers(o, b.seq) && len(b.messages) > 0 {
				b.messages = b.without(o)
			}
		}
		if len(b.messages) > 0 {
			kept = append(kept, b)
		}
	}
	return kept
}

// without returns the messages that an omission leaves. A call leaves its status, so
// that the model does not ask for a write again.
func (b block) without(o session.Omission) []model.Message {
	switch {
	case len(b.outcomes) > 0 && omitsCalls(o):
		note := "(You called tools here, and the details are left out. " + strings.Join(b.outcomes, "; ") + ".)"
		return []model.Message{userMessage(note)}
	case o.What == session.OmitMessages:
		return nil
	case o.What == session.OmitImages && b.hasImages():
		return []model.Message{models.WithoutImages(b.messages[0], func(string) bool { return true })}
	case o.What == session.OmitImageLinks && b.hasImages():
		return []model.Message{models.WithoutImages(b.messages[0], isLink)}
	}
	return b.messages
}
