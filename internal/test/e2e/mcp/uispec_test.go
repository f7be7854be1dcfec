package mcp_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/sanitize"
)

const uiSpec = "get_ui_engine_spec"

func validate(t *testing.T, schemaText, valueText gt.JSON) error {
	t.Helper()
	var schema jsonschema.Schema
	must(t, json.Unmarshal([]byte(schemaText), &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	var value any
	must(t, json.Unmarshal([]byte(valueText), &value))
	return resolved.Validate(value)
}

func TestEachSectionOfTheSpec(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	all := f.call(uiSpec, nil)
	if f.call(uiSpec, object{"section": "all"}) != all {
		t.Error("all is not the default section")
	}
	for section, key := range map[string]string{
		"meta": "meta", "envelopes": "envelopes", "message_types": "messageTypes",
		"shared": "shared", "checklist": "validationChecklist", "primer": "primer",
	} {
		has(t, f.call(uiSpec, object{"section": section}), "@keys", encode(list{key}), key, string(all.Get(key)))
	}
	has(t, all, "meta.channelGating.formAndInputOnlyOn", `["web-chat","text"]`, "shared.@keys", `["UiEngineButton","UiEngineInputField"]`)
	contains(t, all.Get("validationChecklist"), "cardV2", "web-chat")

	first := sanitize.Rules()[0]
	has(t, f.call(uiSpec, object{"section": "rules"}), "@keys", `["rules"]`, "rules.#", encode(len(sanitize.Rules())),
		"rules.0", encode(first.Name+": "+first.Description))
	contains(t, f.call(uiSpec, object{"section": "primer", "channel": "sms"}).Text("primer"), sanitize.ChannelOf("sms").Prompt())

	contains(t, f.refuses("INVALID_REQUEST", uiSpec, object{"section": "messageTypes"}), "section", "message_types")
	contains(t, f.refuses("INVALID_REQUEST", uiSpec, object{"messageType": "invoice"}), "messageType", "cardV2")
	has(t, f.inputsOf(uiSpec), "properties.messageType.enum", string(all.Get("types")),
		"properties.section.enum", `["all","meta","envelopes","message_types","shared","rules","checklist","primer"]`)
}

func TestEachMessageTypesExampleSurvivesATurnAndFitsTheSpec(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(s *gt.Setup) {
		s.Config["agents"] = list{object{"id": "rich", "uiEngine": true, "allowedUrls": list{"https://shop.example"}}}
	})
	all := f.call(uiSpec, nil)
	for _, name := range (sanitize.Channel{}).Types() {
		got := f.call(uiSpec, object{"messageType": name, "section": "meta"})
		has(t, got, "@keys", `["messageType","schema","shared"]`, "messageType", encode(name),
			"schema", string(all.Get("messageTypes."+name)), "shared", string(all.Get("shared")))
		if got.Text("schema.description") == "" || strings.Contains(string(got), "$ref") {
			t.Errorf("%s does not explain itself: %s", name, got)
		}
		payloadSchema := `{"properties":` + got.Get("schema.payload") +
			`,"required":` + got.Get("schema.required") +
			`,"additionalProperties":false}`
		must(t, validate(t, payloadSchema, got.Get("schema.example.payload")))
		if validate(t, payloadSchema, "{}") == nil {
			t.Errorf("the schema of %s takes an empty payload", name)
		}

		f.model.Script(modeltest.Text("[" + string(got.Get("schema.example")) + "]"))
		turn := f.call(interact, object{"agentId": "rich", "convoId": name, "prompt": "Show me"})
		has(t, turn, "uiEngineSummary.#.type", encode(list{name}), "debug", "")
		must(t, validate(t, all.Get("envelopes.TurnProps"), turn.Get("uiEngineSnapshot")))
		must(t, validate(t, all.Get("envelopes.ChatMessage"), turn.Get("uiEngineSnapshot.messages.0")))
	}
}
