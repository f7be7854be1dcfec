package termchat

import (
	"testing"

	"github.com/turnway/turnway/uiengine"
)

func TestANumberIsSentAsItWasTyped(t *testing.T) {
	field := uiengine.Field{Type: "number", Label: "Parcel", DefaultValue: 12345678.0}
	for typed, want := range map[string]any{
		"3.5":                  3.5,
		"00340434161094042557": "00340434161094042557",
		"+447700900123":        "+447700900123",
	} {
		if got, err := parseAnswer(field, typed); got != want || err != nil {
			t.Errorf("%s gave %#v, %v", typed, got, err)
		}
	}
	if got, err := parseAnswer(field, "0x1p4"); err == nil {
		t.Errorf("0x1p4 gave %#v", got)
	}
	if got := promptFor(field); got != "Parcel (optional) [12345678]:" {
		t.Errorf("the prompt is %q", got)
	}
}
