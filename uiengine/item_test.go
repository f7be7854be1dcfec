package uiengine

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/bytedance/sonic"
)

func TestItemsRoundTrip(t *testing.T) {
	const (
		button = `{"name":"Go","request":{"type":"open_url","payload":{"url":"u"}}}`
		card   = `{"title":"T","imageUrl":"i","description":{"text":"d"},"buttons":[` + button + `]}`
		field  = `{"id":"a","type":"number","label":"A","required":true,"defaultValue":0,"validation":{"min":0}}`
		items  = `[{"type":"text","payload":{"message":"Hi"}},{"type":"choice","payload":{"buttons":[` + button + `]}},` +
			`{"type":"visual","payload":{"image":"i"}},{"type":"cardV2","payload":` + card + `},` +
			`{"type":"carousel","payload":{"cards":[` + card + `]}},{"type":"iFrame","payload":{"layout":"vertical","url":"u"}},` +
			`{"type":"form","payload":{"fields":[` + field + `],"onSubmit":{"type":"submit_form"},` +
			`"isSubmitted":true,"submittedData":[{"field_id":"a","value":1}]}},` +
			`{"type":"input","payload":{"field":` + field + `,"submitOnEnter":false,"onSubmit":{"type":"submit_input"},` +
			`"isSubmitted":true,"submittedValue":false}}]`
	)
	for name, codec := range map[string]struct {
		marshal   func(any) ([]byte, error)
		unmarshal func([]byte, any) error
	}{"encoding/json": {json.Marshal, json.Unmarshal}, "sonic": {sonic.Marshal, sonic.Unmarshal}} {
		var decoded []Item
		if err := codec.unmarshal([]byte(items), &decoded); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := codec.marshal(decoded); string(got) != items {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestBadItemsNameTheCause(t *testing.T) {
	for data, want := range map[string]string{
		`{"type":"map","payload":{}}`:             `unknown message type "map"`,
		`{"type":"text"}`:                         "text message has no payload",
		`{"type":"text","payload":{"message":1}}`: "text payload",
	} {
		if err := json.Unmarshal([]byte(data), new(Item)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", data, err, want)
		}
	}
}

func TestPromptExplainsOnlyWhatIsAllowed(t *testing.T) {
	prompt := Prompt([]string{TypeChoice, TypeText})
	if !strings.Contains(prompt, "Button is") || strings.Contains(prompt, "Field") || strings.Contains(prompt, TypeCard) {
		t.Errorf("prompt = %s", prompt)
	}
}
