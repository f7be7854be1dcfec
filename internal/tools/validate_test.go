package tools_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/tools"
	tt "github.com/turnway/turnway/internal/tools/toolstest"

	"github.com/turnway/turnway/internal/base/fault"
)

func TestValidateGivesThePath(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	doubling := `"d30":{}`
	for i := range 30 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	const call, command = `"type":"function","url":"https://shop.example/`, `"type":"command","parameters":`
	for fields, want := range map[string]string{
		call + `"`:                                                   "",
		`"type":"object_query","name":"orders"`:                      "",
		`"type":"object_query","name":"contact"`:                     "",
		`"type":"action","native":"add_tag"`:                         "",
		command + `{"properties":{"a":{"$ref":"#"}}}`:                "",
		call + `","name":"two words"`:                                "name: give",
		call + `","name":"request_handoff"`:                          "name: request_handoff",
		call + `","name":"first"`:                                    `name: "first" is already`,
		call + `","id":"first"`:                                      "id: ",
		`"type":"shell"`:                                             "type: ",
		`"type":"command","mode":"auto"`:                             "mode: ",
		`"type":"action","mode":"auto"`:                              "mode: ",
		`"type":"user_connectors","mode":"auto"`:                     "mode: ",
		`"type":"function","native":"add_tag"`:                       "type: add_tag is a write",
		`"type":"action","native":"nope"`:                            "native: ",
		`"type":"action"`:                                            "url: is required",
		`"type":"action","url":"ftp://a/?k=hunter2"`:                 "url: ",
		`"type":"action","url":"https://{host}/"`:                    "url: ",
		`"type":"command","url":"https://a/"`:                        "url: ",
		call + `{id}"`:                                               "url: {id}",
		call + `","native":"knowledge_search"`:                       "url: ",
		call + `","method":"DELETE"`:                                 "method: ",
		call + `","timeout":"1h"`:                                    "timeout: ",
		call + `","headers":{"A":"hunter2\nB: c"}`:                   "headers.A: ",
		call + `","headers":{"A: hunter2":""}`:                       "headers: ",
		call + `","headers":{"host":"x"}`:                            "headers.host: ",
		`"type":"object_query"`:                                      "collection: name one of items, orders",
		command + `{"type":"array"}`:                                 "parameters: ",
		command + `{"required":"a"}`:                                 "parameters: not a valid JSON Schema: at '/required'",
		command + `{"maximum":1e999999}`:                             "parameters: the number",
		command + `{"$ref":"#"}`:                                     "parameters: the schema's references",
		command + `{"$ref":"#/$defs/d0","$defs":{` + doubling + `}}`: "parameters: the schema's references",
		command + `{"$ref":"https://shop.example/s.json"}`:           "parameters: it refers to",
		command + `{"$ref":"file://` + filepath.ToSlash(file) + `"}`: "parameters: it refers to",
	} {
		defs := []tools.Definition{{Name: "first", Type: tools.TypeCommand}, {Name: "second"}}
		if err := json.Unmarshal([]byte("{"+fields+"}"), &defs[1]); err != nil {
			t.Fatal(fields, err)
		}
		err := tt.NewRegistry(t, tt.Options{}).Validate(defs, map[string][]map[string]any{"orders": {}, "items": {}})
		if want == "" && err == nil {
			continue
		}
		isInvalid := fault.Is(err, fault.InvalidRequest)
		namesField := isInvalid && want != "" && strings.HasPrefix(err.Error(), "tools[1]."+want)
		if !namesField || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.100s: %v, want %q", fields, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	def := tt.Write("https://shop.example/")
	def.Parameters = []byte(`{"type":"object","properties":{"cents":{"type":"integer","maximum":500}}}`)
	r := tt.NewRegistry(t, tt.Options{})
	refund := tt.Offer(t, r, def, tools.Scope{})
	for args, want := range map[string]string{
		``: "",
		`{"cents":12,"x":[0.1,1e2,"\ud83d\udce6 東京\n"]}`: "",
		`{"cents":"12"}`:               "at '/cents': got string, want integer",
		`{"cents":501}`:                "maximum",
		`{"order":"A7","cents":12`:     "not complete",
		`{"cents":1}{"cents":2}`:       "not complete",
		"{\"a\":\"\xff\"}":             "not complete",
		`[]`:                           "must be a JSON object",
		`null`:                         "must be a JSON object",
		`{"cents":1,"cents":400}`:      "twice",
		`{"cents":1,"c\u0065nts":400}`: "twice",
		`{"cents":1,"CENTſ":9999}`:     "twice",
		`{"x":[{"a":1,"a":2}]}`:        "twice",
		`{"Cents":9999}`:               `as "cents"`,
		`{"x":9007199254740993}`:       "more digits",
		`{"cents":1e-999999}`:          "out of range",
		`{"x":"\ud800"}`:               "surrogate",
		`{"x":"12\u202e00"}`:           "U+202E",
		`{"x":"a\u0000b"}`:             "U+0000",
		`{"x":"` + strings.Repeat("a", 64<<10) + `"}`:                     "the limit is",
		`{"x":` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}`: "nested too deeply",
	} {
		if err := r.Check(refund, []byte(args)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%.60s) = %v, want %q", args, err, want)
		}
	}
}

func TestASchemaThatDoublesLimitsNesting(t *testing.T) {
	doubling := tools.Tool{Parameters: []byte(`{"allOf":[{"properties":{"a":{"$ref":"#"}}},{"properties":{"a":{"$ref":"#"}}}]}`)}
	nested := func(depth int) []byte {
		return []byte(strings.Repeat(`{"a":`, depth) + "{}" + strings.Repeat("}", depth))
	}
	_, shallow := doubling.Parse(nested(4))
	_, deep := doubling.Parse(nested(30))
	if shallow != nil || deep == nil {
		t.Errorf("shallow: %v; deep: %v", shallow, deep)
	}
}
