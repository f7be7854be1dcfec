// Package uiengine defines what a turn is made of: the eight message types, the
// TurnProps shape that carries them, and the prompt and JSON Schema that tell a
// model to write them.
//
// The types hold whatever they are given. Package sanitize turns a model's
// output into turns that are safe to show.
package uiengine

import (
	"encoding/json"
	"fmt"

	"github.com/bytedance/sonic"
)

// An Item is the content of a message. In JSON it is {type, payload}.
type Item struct {
	Type    string  `json:"type"`
	Payload Payload `json:"payload"`
}

// A Payload is one of *Text, *Choice, *Visual, *Card, *Carousel, *IFrame, *Form and *Input.
type Payload interface{ isPayload() }

func (*Text) isPayload()     {}
func (*Choice) isPayload()   {}
func (*Visual) isPayload()   {}
func (*Card) isPayload()     {}
func (*Carousel) isPayload() {}
func (*IFrame) isPayload()   {}
func (*Form) isPayload()     {}
func (*Input) isPayload()    {}

// TextItem returns a text item. It does not sanitize markdown.
func TextItem(markdown string) Item {
	return Item{Type: TypeText, Payload: &Text{Message: markdown}}
}

// UnmarshalJSON decodes the payload that the item's type calls for. An unknown
// type is an error; null, as usual, changes nothing.
func (it *Item) UnmarshalJSON(data []byte) error {
	var raw *struct {
		Type    string          `json:"type"`
		Payload json.RawMessage `json:"payload"`
	}
	err := sonic.ConfigStd.Unmarshal(data, &raw)
	if err != nil || raw == nil {
		return err
	}

	kind := kindOf(raw.Type)
	if kind == nil {
		return fmt.Errorf("unknown message type %q", raw.Type)
	}
	if len(raw.Payload) == 0 {
		return fmt.Errorf("%s message has no payload", raw.Type)
	}

	payload := kind.newPayload()
	if err := sonic.ConfigStd.Unmarshal(raw.Payload, payload); err != nil {
		return fmt.Errorf("%s payload: %w", raw.Type, err)
	}
	*it = Item{Type: raw.Type, Payload: payload}
	return nil
}
