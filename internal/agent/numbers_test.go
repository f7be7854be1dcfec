package agent_test

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestANumberThatWouldBeRoundedIsRefused(t *testing.T) {
	r := newRegistry(t, testenv.SQLitePath(t))
	a := create(t, r, `{"id":"a"}`)
	rounded := []string{"340434161094042557", "-9007199254740993", "9007199254740993.0", "0.1234567890123456789", "1e-999"}
	for path, patch := range map[string]string{
		"variables.n":                `{"variables":{"n":NUMBER}}`,
		"variables.a.b[1]":           `{"variables":{"a":{"b":[1,NUMBER]}}}`,
		"objects.orders[0].ids[0]":   `{"objects":{"orders":[{"ids":[NUMBER]}]}}`,
		"profiles.p.variables.n.low": `{"profiles":{"p":{"variables":{"n":{"low":NUMBER}}}}}`,
	} {
		for _, number := range rounded {
			_, _, err := r.Update(t.Context(), "a", []byte(strings.Replace(patch, "NUMBER", number, 1)), allowAll)
			if strictjson.Path(err) != path {
				t.Errorf("%s at %s: %v", number, path, err)
			}
		}
	}
	_, err := r.Overlay(a, []byte(`{"variables":{"n":[340434161094042557]}}`), "acme", "ana")
	if strictjson.Path(err) != "agentData.variables.n[0]" {
		t.Errorf("in an overlay: %v", err)
	}
}

func TestOtherNumbersSurviveAChange(t *testing.T) {
	target := testenv.SQLitePath(t)
	r := newRegistry(t, target)
	const schema = `{"type":"object","properties":{"n":{"maximum":9223372036854775807,"multipleOf":0.10}}}`
	create(t, r, `{"id":"a","tools":[{"name":"t","type":"command","parameters":`+schema+`}],
		"variables":{"big":1e20,"list":[9007199254740991,1.10,1E3,-0.50,0.10000000000000001,340434161094042560]}}`)
	if _, _, err := r.Update(t.Context(), "a", []byte(`{"name":"A"}`), allowAll); err != nil {
		t.Fatal(err)
	}
	a, err := newRegistry(t, target).Get(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	const variables = `{"big":100000000000000000000,"list":[9007199254740991,1.1,1000,-0.5,0.1,340434161094042560]}`
	if !strings.Contains(encode(a), schema) || !strings.Contains(encode(a), variables) {
		t.Errorf("stored as %s", encode(a))
	}
}
