package config_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/turnway/turnway/internal/config"
)

// Agent Manager's YAML editor is tested with the same table.
func TestOnlyPlainDecimalsAreNumbers(t *testing.T) {
	data, err := os.ReadFile("testdata/values.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string]any
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for written, want := range cases {
		c := load(t, config.Options{File: write(t, "agents:\n- id: a\n  variables:\n    value: "+written+"\n")})
		if got := c.Agents[0].Variables["value"]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %#v, want %#v", written, got, want)
		}
	}
}
