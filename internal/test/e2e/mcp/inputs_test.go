package mcp_test

import (
	"maps"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func (c *client) inputsOf(name string) gt.JSON {
	c.t.Helper()
	listed, err := c.ListTools(c.t.Context(), nil)
	must(c.t, err)
	return gt.JSON(encode(listed.Tools)).Get(`#(name=="` + name + `").inputSchema`)
}

func addProfile(s *gt.Setup) {
	sales := s.Config["agents"].(list)[0].(object)
	sales["instructions"] = "You sell {product}."
	sales["profiles"] = object{"winter": object{"instructions": "You sell skis."}}
	s.Config["bucket"] = "voiceglow-eu"
}

func TestEachInputFitsTheSchemaAndTakesEffect(t *testing.T) {
	t.Parallel()
	const image = "https://shop.example/tent.png"
	earlier := object{"from": "human", "messages": list{
		object{"item": object{"type": "text", "payload": object{"message": "My code is K42"}}},
	}}
	f := newFixture(t, addProfile)
	f.model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Text("Fine.") })
	schema := f.inputsOf(interact)
	viewer := f.as("vic")
	for name, c := range map[string]struct {
		inputs      object
		editorsOnly bool
		// modelGets is in the model's request, and resultHas in the tool's result.
		modelGets, resultHas string
	}{
		"bucket":    {inputs: object{"bucket": "voiceglow-eu"}, resultHas: "Fine."},
		"sessionId": {inputs: object{"sessionId": "named"}, resultHas: `"sessionId":"named"`},
		"literal":   {inputs: object{"prompt": "@rewind:here", "literal": true}, modelGets: "@rewind:here"},
		"visual": {
			inputs:    object{"messageType": "visual", "visualPayload": object{"images": list{image}, "imageCount": 1}},
			modelGets: image,
		},
		"replyTo": {
			inputs:    object{"replyTo": object{"messageContent": "The blue one", "messageFrom": "bot", "turnIndex": 0}},
			modelGets: "The blue one",
		},
		"v2":     {inputs: object{"v2": true}, resultHas: `"nodes":[`},
		"isTest": {inputs: object{"isTest": true}, resultHas: `"preview":true`},
		"studio": {inputs: object{"isLLMStudio": true}, resultHas: `"preview":true`},
		"plain":  {inputs: object{"agentId": "rich", "disableUiEngine": true}, resultHas: `"uiEngineEnabled":false`},

		"agentData": {
			inputs:      object{"agentData": object{"ID": "sales", "vg_instructions": "You sell boats."}},
			editorsOnly: true,
			modelGets:   "You sell boats.",
		},
		"profile":   {inputs: object{"agentProfileId": "winter"}, editorsOnly: true, modelGets: "You sell skis."},
		"workspace": {inputs: object{"workspaceData": object{"product": "kites"}}, editorsOnly: true, modelGets: "kites"},
		"variables": {inputs: object{"variablesOverrides": object{"product": "ropes"}}, editorsOnly: true, modelGets: "ropes"},
		"history":   {inputs: object{"turnsHistory": list{earlier}}, editorsOnly: true, modelGets: "My code is K42"},
		"init": {
			inputs:      object{"initNodesOptions": object{"messagesHistory": list{object{"role": "user", "content": "I am Zoe"}}}},
			editorsOnly: true, modelGets: "I am Zoe",
		},
		"unrecorded": {inputs: object{"disableRecordHistory": true}, editorsOnly: true, resultHas: `"seq":0`},
		"toolTest": {
			inputs:      object{"toolTest": object{"toolId": "refund", "toolName": "refund", "mode": "validate"}},
			editorsOnly: true, resultHas: "is valid",
		},
	} {
		request := object{"agentId": "sales", "convoId": name, "prompt": "hi"}
		maps.Copy(request, c.inputs)
		must(t, validate(t, schema, gt.JSON(encode(request))))
		for input := range c.inputs {
			if schema.Get("properties."+input) == "" {
				t.Errorf("the schema does not list %s", input)
			}
		}
		contains(t, f.call(interact, request), c.resultHas)
		contains(t, string(f.model.Last().Body), c.modelGets)
		if c.editorsOnly {
			request["convoId"] = name + "-as-viewer"
			viewer.refuses("FORBIDDEN", interact, request)
		}
	}

	f.refuses("WRONG_REGION", interact, object{"agentId": "sales", "convoId": "c", "bucket": "(default)"})
	f.converse("kb", object{"kbPreview": true})
	offered := f.model.Last().ToolNames()
	if len(offered) > 0 {
		t.Errorf("with kbPreview, the model was offered %v", offered)
	}
}
