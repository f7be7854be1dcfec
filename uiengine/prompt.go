package uiengine

import (
	_ "embed"
	"slices"
	"strings"
)

// A kind is one message type, as the decoder and the format prompt know it.
type kind struct {
	name       string
	newPayload func() Payload
	shape      string
	hasButtons bool
	hasFields  bool
}

// kinds is in the order that a reply should have.
var kinds = []kind{
	{
		name:       TypeText,
		newPayload: func() Payload { return new(Text) },
		shape:      `{"message": Markdown}`,
	},
	{
		name:       TypeCard,
		newPayload: func() Payload { return new(Card) },
		hasButtons: true,
		shape:      cardShape,
	},
	{
		name:       TypeCarousel,
		newPayload: func() Payload { return new(Carousel) },
		hasButtons: true,
		shape:      `{"cards": [` + cardShape + `]}`,
	},
	{
		name:       TypeVisual,
		newPayload: func() Payload { return new(Visual) },
		shape:      `{"image": image URL}`,
	},
	{
		name:       TypeIFrame,
		newPayload: func() Payload { return new(IFrame) },
		shape:      `{"layout": "vertical" for video or else "horizontal", "url": https URL}`,
	},
	{
		name:       TypeForm,
		newPayload: func() Payload { return new(Form) },
		hasFields:  true,
		shape: `{"title"?, "description"?, "fields": [Field], "submitButton"?: ` +
			`{"label", "style": primary|secondary|success|warning|danger}, ` +
			`"onSubmit": {"type": "submit_form", "message"?}}`,
	},
	{
		name:       TypeInput,
		newPayload: func() Payload { return new(Input) },
		hasFields:  true,
		shape:      `{"field": Field, "submitOnEnter"?: boolean, "onSubmit": {"type": "submit_input", "message"?}}`,
	},
	{
		name:       TypeChoice,
		newPayload: func() Payload { return new(Choice) },
		hasButtons: true,
		shape:      `{"buttons": [Button]}`,
	},
}

const (
	cardShape = `{"title", "imageUrl"?, "description"?: {"text": Markdown}, "buttons"?: [Button]}`

	promptStart = `Write your reply as one JSON array of messages and nothing else: no code fence, no words outside it.
A message is {"type": ..., "payload": ...}, with "type" first. Use only these types, in this order, ` +
		`and only those that the reply needs. A key marked ? is optional.
`
	promptButton = `Button is {"name", "request": {"type": "text", "payload": {"message": what the user says by ` +
		`pressing it}}} or {"name", "request": {"type": "open_url", "payload": {"url"}}}.
`
	promptField = `Field is {"id": unique, "type", "label", "placeholder"?, "required"?: boolean, "defaultValue"?, ` +
		`"options"?: [{"value", "label"}], "validation"?: {"minLength", "maxLength", "min", "max", "pattern", ` +
		`"errorMessage"}}.
Its type is one of text, email, password, number, tel, url, textarea, select, checkbox, radio, date, time, ` +
		`datetime-local, file. A select or radio needs options with different values.
`
	promptEnd = `Use a URL only if your instructions, the knowledge or a tool's result gave it to you, ` +
		`and copy it exactly: any other is removed. Write no HTML.
Example: [{"type":"text","payload":{"message":"We open at **nine**."}}]`
)

func kindOf(name string) *kind {
	for i := range kinds {
		if kinds[i].name == name {
			return &kinds[i]
		}
	}
	return nil
}

// Prompt returns the instructions that make a model reply with messages of the
// given types. Names that are not types are ignored.
func Prompt(types []string) string {
	var b strings.Builder
	var buttons, fields bool
	b.WriteString(promptStart)
	for _, k := range kinds {
		if slices.Contains(types, k.name) {
			b.WriteString(`- "` + k.name + `": ` + k.shape + "\n")
			buttons = buttons || k.hasButtons
			fields = fields || k.hasFields
		}
	}

	if buttons {
		b.WriteString(promptButton)
	}
	if fields {
		b.WriteString(promptField)
	}
	b.WriteString(promptEnd)
	return b.String()
}

//go:embed schema.json
var schema string

// Schema returns the JSON Schema (draft 2020-12) of a model's output: an array of items.
func Schema() []byte { return []byte(schema) }
