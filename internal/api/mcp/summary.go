package mcp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

const summaryRunes = 200

type messageSummary struct {
	Index   int    `json:"index"`
	Type    string `json:"type"`
	Summary string `json:"summary"`
	// WebChannelOnly means that messaging channels do not show the type.
	WebChannelOnly bool `json:"webChannelOnly"`
}

// summarize returns a snapshot's texts, and one line for each of its messages.
func summarize(snapshot []byte) (text string, summaries []messageSummary, err error) {
	var turn uiengine.TurnProps
	if err := jsonx.Unmarshal(snapshot, &turn); err != nil {
		return "", nil, err
	}

	var texts []string
	summaries = make([]messageSummary, len(turn.Messages))
	messagingTypes := sanitize.ChannelOf("other").Types()
	for i, message := range turn.Messages {
		if payload, ok := message.Item.Payload.(*uiengine.Text); ok {
			texts = append(texts, payload.Message)
		}
		line := strings.Join(strings.Fields(prompt.Markdown([]uiengine.Item{message.Item})), " ")
		clipped := fmt.Sprintf("%.*s", summaryRunes, line)
		if clipped != line {
			line = clipped + "…"
		}
		summaries[i] = messageSummary{
			Index:          i,
			Type:           message.Type,
			Summary:        line,
			WebChannelOnly: !slices.Contains(messagingTypes, message.Type),
		}
	}
	return strings.Join(texts, "\n\n"), summaries, nil
}
