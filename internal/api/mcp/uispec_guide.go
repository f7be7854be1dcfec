package mcp

import (
	"strings"

	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// primer is followed by a channel's format prompt.
const primer = `An agent with uiEngine: true replies with UI messages. Its model writes a JSON array of {type, ` +
	`payload}, and Turnway removes whatever is invalid or cannot be shown on the channel.
A client gets snapshots of the form {from, ts, modelId, messages: [{from, type, ts, mid, item: {type, payload}}]}. ` +
	`Each holds the whole turn so far and replaces the one before.
interact_with_agent returns the last one as uiEngineSnapshot, and tells the agent's editors of each removal under ` +
	`debug. With disableUiEngine: true, one turn is plain Markdown.

The model is given these instructions:

`

func specMeta() object {
	return object{
		"name":        "Turnway UI Engine",
		"description": "The structured messages with which an agent replies, such as cards, buttons and forms.",
		"streaming": object{
			"transport":         "The WebSocket at /interact.",
			"chunkType":         `A frame whose type is "chunk" and whose ui_engine is true.`,
			"payloadShape":      "The frame's chunk is a string that holds a TurnProps as JSON.",
			"semantics":         "Each chunk holds the whole turn so far, and replaces the one before.",
			"forcePlainText":    "A request with disableUiEngine: true gets plain Markdown.",
			"requiresAgentFlag": "The agent needs uiEngine: true. In agentData, vg_enableUIEngine means the same.",
		},
		"channelGating": object{
			"formAndInputOnlyOn": channelsShowing(uiengine.TypeForm),
			"reason":             "Other channels have no way to show a field. lightConvoData.origin picks the channel.",
		},
	}
}

// envelopes holds the JSON Schemas of a snapshot and of one message in it.
func envelopes() object {
	turn := openSchemaOf[uiengine.TurnProps]()
	turn.Description = "One party's turn, in a snapshot or in history. from is bot or human, and ts is in Unix seconds."
	message := openSchemaOf[uiengine.Message]()
	message.Description = "One message of a turn. type repeats item.type, and mid is the same in every snapshot."
	return object{"TurnProps": turn, "ChatMessage": message}
}

// checklist says what holds for every snapshot, for a client that tests an agent.
func checklist() []string {
	return []string{
		`The snapshot is a JSON object with from: "bot" and a list of messages.`,
		"Each message's item.type is one of " + strings.Join(sanitize.Channel{}.Types(), ", ") + ".",
		"A choice has at least one button, and each button has a name and a request.",
		"A card has a title, and a carousel has at least one card.",
		"An image's URL ends in an image's extension, and an iFrame's URL is https.",
		"A form or input appears only on these channels: " + strings.Join(channelsShowing(uiengine.TypeForm), ", ") + ".",
		"Each field has a label and an id of its own, and a select or radio has options with different values.",
		"Each URL comes from the agent's instructions, knowledge, tools or allowedUrls, unless its urlPolicy is any.",
	}
}
