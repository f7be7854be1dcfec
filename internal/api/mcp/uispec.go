package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

type object = map[string]any

type specSection string

var specSections = []specSection{"all", "meta", "envelopes", "message_types", "shared", "rules", "checklist", "primer"}

type specRequest struct {
	Section     specSection `json:"section,omitempty" jsonschema:"The part to return; all by default."`
	MessageType messageType `json:"messageType,omitempty" jsonschema:"Return only this type of message. It wins over section."`
	Channel     string      `json:"channel,omitempty" jsonschema:"Only this channel, with the instructions that its model is given."`
}

type spec struct {
	Schema   json.RawMessage `json:"schema"`
	Types    []messageType   `json:"types"`
	Channels []channelSpec   `json:"channels"`
	Rules    []sanitize.Rule `json:"rules"`
	Prompt   string          `json:"prompt"`

	// These have the names that Convocore's server gives them.
	Meta         object                      `json:"meta"`
	Envelopes    object                      `json:"envelopes"`
	MessageTypes map[messageType]messageSpec `json:"messageTypes"`
	Shared       object                      `json:"shared"`
	Checklist    []string                    `json:"validationChecklist"`
	Primer       string                      `json:"primer"`
}

type channelSpec struct {
	Name  string   `json:"name"`
	Types []string `json:"types"`
	// CardsWithoutImage is false where such a card becomes a text and a choice.
	CardsWithoutImage bool `json:"cardsWithoutImage"`
}

func uiEngineSpec(_ context.Context, _ *access.Caller, r specRequest) (any, error) {
	if err := checkChoice("section", r.Section, specSections); err != nil {
		return nil, err
	}
	if err := checkChoice("messageType", r.MessageType, messageTypes()); err != nil {
		return nil, err
	}

	all, err := newSpec(r.Channel)
	if err != nil {
		return nil, err
	}

	if r.MessageType != "" {
		return object{
			"messageType": r.MessageType,
			"schema":      all.MessageTypes[r.MessageType],
			"shared":      all.Shared,
		}, nil
	}
	return all.section(r.Section), nil
}

// checkChoice accepts one of the choices, or no value.
func checkChoice[T ~string](path string, value T, choices []T) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	var names []string
	for _, choice := range choices {
		names = append(names, string(choice))
	}
	return fault.At(path, "%.80q is not one of %s", value, strings.Join(names, ", "))
}

// newSpec describes the channel with this name, or every channel if it is empty.
func newSpec(channelName string) (*spec, error) {
	defs, err := readDefinitions()
	if err != nil {
		return nil, err
	}

	asked := sanitize.ChannelOf(channelName)
	all := &spec{
		Schema:       uiengine.Schema(),
		Types:        messageTypes(),
		Rules:        sanitize.Rules(),
		Prompt:       asked.Prompt(),
		Meta:         specMeta(),
		Envelopes:    envelopes(),
		MessageTypes: defs.messageSpecs(),
		Shared:       defs.shared(),
		Checklist:    checklist(),
		Primer:       primer + asked.Prompt(),
	}
	for _, channel := range sanitize.Channels() {
		if channelName == "" || channel == asked {
			all.Channels = append(all.Channels, channelSpec{
				Name:              channel.Name(),
				Types:             channel.Types(),
				CardsWithoutImage: showsBareCard(channel),
			})
		}
	}
	return all, nil
}

func (s *spec) section(name specSection) any {
	switch name {
	case "meta":
		return object{"meta": s.Meta}
	case "envelopes":
		return object{"envelopes": s.Envelopes}
	case "message_types":
		return object{"messageTypes": s.MessageTypes}
	case "shared":
		return object{"shared": s.Shared}
	case "rules":
		// Convocore's clients expect strings here. The whole spec has objects, for Turnway's own.
		var lines []string
		for _, rule := range s.Rules {
			lines = append(lines, rule.Name+": "+rule.Description)
		}
		return object{"rules": lines}
	case "checklist":
		return object{"validationChecklist": s.Checklist}
	case "primer":
		return object{"primer": s.Primer}
	}
	return s
}

func showsBareCard(channel sanitize.Channel) bool {
	turn := sanitize.NewTurn(sanitize.Policy{Channel: channel}, sanitize.TurnOptions{})
	turn.Write(`[{"type":"cardV2","payload":{"title":"A"}}]`)
	turn.Finish()
	return len(turn.Drops()) == 0
}
