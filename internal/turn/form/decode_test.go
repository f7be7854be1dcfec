package form

import (
	"testing"

	"github.com/turnway/turnway/internal/base/jsonx"
)

func TestLongNumbersKeepTheirDigits(t *testing.T) {
	const (
		sent = `{"values":{"a":340434161094042557,"b":2.5,"c":[9007199254740993,1]},
			"submittedData":[{"field_id":"d","value":0.1234567890123456789}]}`
		want = `{"mid":"","values":{"a":"340434161094042557","b":2.5,"c":["9007199254740993",1]},` +
			`"submittedData":[{"field_id":"d","value":"0.1234567890123456789"}]}`
	)
	var answers Answers
	if err := jsonx.Unmarshal([]byte(sent), &answers); err != nil {
		t.Fatal(err)
	}
	if got := string(jsonx.Must(answers)); got != want {
		t.Errorf("decoded %s", got)
	}
}
