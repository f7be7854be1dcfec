package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
)

// faultyNatives does whatever its function does.
type faultyNatives struct {
	Natives
	run func()
}

func (faultyNatives) Spec(string) (string, json.RawMessage, bool) { return "", noParameters, true }

func (n faultyNatives) Run(context.Context, string, json.RawMessage, Scope) Result {
	n.run()
	return Result{}
}

func TestRunOutlivesAToolThatPanicsOrHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		for part, misbehave := range map[string]func(){"log has the cause": func() { panic("bug") }, "within 30s": func() { <-release }} {
			r := newRunner(t, Options{Natives: faultyNatives{run: misbehave}})
			for name, want := range map[string]string{"add_tag": StatusUnknown, "knowledge_search": StatusError} {
				native, _ := r.Native(name)
				expect(t, r.Run(t.Context(), native, "c", nil, Scope{}), want, part)
			}
		}
	})
}

func TestCommand(t *testing.T) {
	r := newRunner(t, Options{})
	open := offer(t, r, Definition{Name: "open_cart", Type: TypeCommand, VisitorMayConfirm: true}, Scope{})
	got := r.Run(t.Context(), open, "c", []byte(`{"tab":2}`), Scope{})
	if !open.Write || !open.Confirm || !open.OwnerMayConfirm || got.Status != StatusOK || string(got.Command) != `{"tab":2}` {
		t.Errorf("%+v gave %+v", open, got)
	}
	if got := r.Run(t.Context(), open, "c", nil, Scope{Sandbox: true}); !got.Simulated || got.Command != nil {
		t.Errorf("in a sandbox it gave %+v", got)
	}
	if _, err := r.Describe(open, nil); err == nil {
		t.Error("a command has an HTTP request")
	}
}

func TestObjectQuery(t *testing.T) {
	s := Scope{Objects: map[string][]map[string]any{"orders": {
		{"id": "A", "cents": 300.0, "item": "Blue Mug", "paid": true, "tags": []any{"gift"}},
		{"id": "B", "cents": uint64(1200), "item": "Teapot", "paid": false},
		{"id": "C", "item": "mug rack", "paid": true, "address": map[string]any{}},
		{"id": "D", "cents": json.Number("90"), "item": "Spoon"},
	}}}
	r := newRunner(t, Options{})
	def := Definition{Name: "find", Type: TypeObjectQuery}
	find := offer(t, r, def, s)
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
		if got != want || result.Status != StatusOK {
			t.Errorf("%s = %q (%s), want %q", args, got, result.Output, want)
		}
	}
	for args, part := range map[string]string{
		`{"filter":{"colour":"red"}}`: "colour", `{"filter":{"cents":"300"}}`: "want number", `{"filter":{"paid":{"gt":true}}}`: "gt", `{"sort":"x"}`: "-cents", `{"limit":0}`: "minimum",
	} {
		expect(t, r.Run(t.Context(), find, "c", []byte(args), s), StatusError, part)
	}

	narrowed := Scope{Objects: map[string][]map[string]any{"orders": nil}}
	expect(t, r.Run(t.Context(), find, "c", nil, narrowed), StatusError, "may not draw")
	if tools, problems := r.Resolve(t.Context(), []Definition{def}, narrowed); tools != nil || problems != nil {
		t.Errorf("a withheld collection gave %v, %v", tools, problems)
	}
	s.Objects["orders"] = []map[string]any{{"text": strings.Repeat("a", maxOutputBytes)}}
	expect(t, r.Run(t.Context(), find, "c", nil, s), StatusError, "ask for less")
}

func BenchmarkResolve(b *testing.B) {
	rows := make([]map[string]any, 10_000)
	for i := range rows {
		rows[i] = map[string]any{"id": i}
	}
	r := newRunner(b, Options{})
	s := Scope{Objects: map[string][]map[string]any{"orders": rows}}
	defs := []Definition{{Name: "orders", Type: TypeObjectQuery}, read("https://shop.example/"), write("https://shop.example/")}
	defs[2].Parameters = []byte(`{"type":"object","properties":{"cents":{"type":"integer"}}}`)
	for b.Loop() {
		r.Resolve(b.Context(), defs, s)
	}
}
