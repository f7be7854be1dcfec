package form

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/turnway/turnway/uiengine"
)

func TestValuesAreCheckedAgainstTheirField(t *testing.T) {
	const options = `"options":[{"value":"1","label":"One"},{"value":"b","label":"Two"}]`
	for _, c := range []struct{ field, value, text, refusal string }{
		{`"type":"text"`, `null`, "", ""},
		{`"type":"text","required":true`, `"  "`, "", "required"},
		{`"type":"text"`, `["a"]`, "", "one value"},
		{`"type":"text"`, `{}`, "", "must be text"},
		{`"type":"text","validation":{"maxLength":2}`, `" 東京 "`, "東京", ""},
		{`"type":"text","validation":{"pattern":"a|b","errorMessage":"Use a or b."}`, `"ab"`, "", "Use a or b."},
		{`"type":"text","validation":{"pattern":"(?=x)x"}`, `"y"`, "y", ""},
		{`"type":"email"`, `"Ana <ana@shop.example>"`, "", "email"},
		{`"type":"url"`, `"shop.example"`, "", "URL"},
		{`"type":"number","required":true,"validation":{"min":0}`, `0`, "0", ""},
		{`"type":"number","validation":{"min":0}`, `"-1"`, "", "at least"},
		{`"type":"number"`, `"Inf"`, "", "number"},
		{`"type":"number"`, `"0x1p4"`, "", "number"},
		{`"type":"number","validation":{"min":1}`, `"00340434161094042557"`, "00340434161094042557", ""},
		{`"type":"date"`, `"2027-02-30"`, "", "date"},
		{`"type":"time"`, `"14:30"`, "14:30", ""},
		{`"type":"datetime-local"`, `"2027-02-03T14:30"`, "2027-02-03T14:30", ""},
		{`"type":"select",` + options, `1`, "1", ""},
		{`"type":"radio",` + options, `"One"`, "", "options"},
		{`"type":"checkbox",` + options, `["1","b"]`, "1, b", ""},
		{`"type":"checkbox","required":true`, `false`, "", "required"},
		{`"type":"password"`, `" a "`, " a ", ""},
	} {
		var input struct {
			Field uiengine.Field
			Value any
		}
		if err := json.Unmarshal([]byte(`{"field":{`+c.field+`},"value":`+c.value+`}`), &input); err != nil {
			t.Fatal(err)
		}
		text, err := check(input.Field, input.Value)
		accepted := err == nil && c.refusal == "" && text == c.text
		refused := err != nil && c.refusal != "" && strings.Contains(err.Error(), c.refusal)
		if !accepted && !refused {
			t.Errorf("%s for {%s} gave %q, %v; want %q, %q", c.value, c.field, text, err, c.text, c.refusal)
		}
	}
}
