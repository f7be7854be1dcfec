package objectquery_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/tools"
	tt "github.com/turnway/turnway/internal/tools/toolstest"
)

func TestObjectQuery(t *testing.T) {
	s := tools.Scope{Objects: map[string][]map[string]any{"orders": {
		{"id": "A", "cents": 300.0, "item": "Blue Mug", "paid": true, "tags": []any{"gift"}},
		{"id": "B", "cents": uint64(1200), "item": "Teapot", "paid": false},
		{"id": "C", "item": "mug rack", "paid": true, "address": map[string]any{}},
		{"id": "D", "cents": json.Number("90"), "item": "Spoon"},
	}}}
	r := tt.NewRegistry(t, tt.Options{})
	def := tools.Definition{Name: "find", Type: tools.TypeObjectQuery}
	find := tt.Offer(t, r, def, s)
	for args, want := range map[string]string{
		`{}`:                    "ABCD 4",
		`{"filter":{"id":"B"}}`: "B 1",
		`{"filter":{"id":"Z"}}`: " 0",
		`{"filter":{"cents":{"gt":90,"lte":1200}}}`:          "AB 2",
		`{"filter":{"cents":{"gte":90,"lt":300}}}`:           "D 1",
		`{"filter":{"paid":{"ne":true}}}`:                    "BD 2",
		`{"filter":{"paid":true,"item":{"contains":"MUG"}}}`: "AC 2",
		`{"filter":{"id":{"in":["D","A"]}}}`:                 "AD 2",
		`{"filter":{"tags":"gift"}}`:                         "A 1",
		`{"filter":{"tags":{"contains":"Gift"}}}`:            "A 1",
		`{"sort":"cents"}`:                                   "DABC 4",
		`{"sort":"-cents","limit":3}`:                        "BAD 4",
	} {
		var out struct {
			Rows  []struct{ ID string }
			Total int
		}
		result := r.Run(t.Context(), find, "c", []byte(args), s)
		got := ""
		_ = json.Unmarshal(result.Output, &out)
		for _, row := range out.Rows {
			got += row.ID
		}
		got = fmt.Sprintf("%s %d", got, out.Total)
		if got != want || result.Status != tools.StatusOK {
			t.Errorf("%s = %q (%s), want %q", args, got, result.Output, want)
		}
	}
	for args, part := range map[string]string{
		`{"filter":{"colour":"red"}}`:     "colour",
		`{"filter":{"cents":"300"}}`:      "want number",
		`{"filter":{"paid":{"gt":true}}}`: "gt",
		`{"sort":"x"}`:                    "-cents",
		`{"limit":0}`:                     "minimum",
	} {
		tt.Expect(t, r.Run(t.Context(), find, "c", []byte(args), s), tools.StatusError, part)
	}

	narrowed := tools.Scope{Objects: map[string][]map[string]any{"orders": nil}}
	tt.Expect(t, r.Run(t.Context(), find, "c", nil, narrowed), tools.StatusError, "may not draw")
	if offered, problems := r.Resolve(t.Context(), []tools.Definition{def}, narrowed); offered != nil || problems != nil {
		t.Errorf("a withheld collection gave %v, %v", offered, problems)
	}
	s.Objects["orders"] = []map[string]any{{"text": strings.Repeat("a", tools.MaxOutputBytes)}}
	tt.Expect(t, r.Run(t.Context(), find, "c", nil, s), tools.StatusError, "ask for less")
}
