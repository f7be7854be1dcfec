package mcp

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

// A messageType is a value of uiengine.Item's Type.
type messageType string

func messageTypes() []messageType {
	var all []messageType
	for _, name := range (sanitize.Channel{}).Types() {
		all = append(all, messageType(name))
	}
	return all
}

// A messageSpec describes one type of message.
type messageSpec struct {
	Description string `json:"description"`
	// Payload holds the JSON Schema of each member, and Required names those that must be there.
	Payload  any      `json:"payload"`
	Required any      `json:"required"`
	Channels []string `json:"channels"`
	Example  object   `json:"example"`
}

// messageGuide holds what the schema cannot say of each type.
var messageGuide = map[messageType]struct{ description, examplePayload string }{
	uiengine.TypeText: {
		"A message in Markdown.",
		`{"message":"We open at **nine**."}`,
	},
	uiengine.TypeChoice: {
		"A row of buttons. Each sends a message or opens a URL.",
		`{"buttons":[{"name":"Tents","request":{"type":"text","payload":{"message":"Show me tents"}}}]}`,
	},
	uiengine.TypeVisual: {
		"One image, whose URL ends in an image's extension.",
		`{"image":"https://shop.example/tent.png"}`,
	},
	uiengine.TypeCard: {
		"One thing, such as a product. The title is plain text, and the description is Markdown.",
		`{"title":"Ridge tent","imageUrl":"https://shop.example/tent.png","description":{"text":"Sleeps **two**."}}`,
	},
	uiengine.TypeCarousel: {
		"A row of cards.",
		`{"cards":[{"title":"Ridge tent"},{"title":"Dome tent"}]}`,
	},
	uiengine.TypeIFrame: {
		"An embedded https page. The layout is vertical for a video, and horizontal for anything else.",
		`{"layout":"horizontal","url":"https://shop.example/map"}`,
	},
	uiengine.TypeForm: {
		"Several fields that the user submits together.",
		`{"title":"Call me back","fields":[{"id":"name","type":"text","label":"Name"},{"id":"phone","type":"tel",` +
			`"label":"Phone"}],"onSubmit":{"type":"submit_form"}}`,
	},
	uiengine.TypeInput: {
		"One field for the user to fill in.",
		`{"field":{"id":"email","type":"email","label":"Email"},"onSubmit":{"type":"submit_input"}}`,
	},
}

// definitions are the $defs of uiengine.Schema, by name.
type definitions map[string]object

func readDefinitions() (definitions, error) {
	var schema struct {
		Defs definitions `json:"$defs"`
	}
	err := json.Unmarshal(uiengine.Schema(), &schema)
	return schema.Defs, err
}

func (d definitions) messageSpecs() map[messageType]messageSpec {
	specs := map[messageType]messageSpec{}
	for _, name := range messageTypes() {
		schema := d[string(name)]
		guide := messageGuide[name]
		specs[name] = messageSpec{
			Description: guide.description,
			Payload:     d.inline(schema["properties"]),
			Required:    schema["required"],
			Channels:    channelsShowing(string(name)),
			Example:     object{"type": name, "payload": json.RawMessage(guide.examplePayload)},
		}
	}
	return specs
}

// shared holds the JSON Schemas of the parts that several types of message have.
func (d definitions) shared() object {
	return object{
		"UiEngineButton":     d.inline(d["button"]),
		"UiEngineInputField": d.inline(d["field"]),
	}
}

// inline copies a part of the schema with each $ref replaced by its definition, so
// that a section can be read without the others. No definition refers to itself.
func (d definitions) inline(node any) any {
	switch node := node.(type) {
	case []any:
		items := make([]any, len(node))
		for i, item := range node {
			items[i] = d.inline(item)
		}
		return items
	case object:
		ref, isRef := node["$ref"].(string)
		if isRef {
			return d.inline(d[strings.TrimPrefix(ref, "#/$defs/")])
		}
		members := object{}
		for name, member := range node {
			members[name] = d.inline(member)
		}
		return members
	}
	return node
}

func channelsShowing(typeName string) []string {
	var names []string
	for _, channel := range sanitize.Channels() {
		if slices.Contains(channel.Types(), typeName) {
			names = append(names, channel.Name())
		}
	}
	return names
}
