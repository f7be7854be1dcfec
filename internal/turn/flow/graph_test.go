package flow

import (
	"reflect"
	"testing"
)

func TestBranch(t *testing.T) {
	variables := map[string]any{"seats": 50.0, "city": "Lisbon", "count": "3", "contact": "forged"}
	contact := map[string]any{"tags": []any{"vip"}}
	for expression, want := range map[string]struct {
		child    string
		problems int
	}{
		`seats >= 50 && "vip" in contact.tags`: {"yes", 0},
		`lower(city ?? "") startsWith "lis"`:   {"yes", 0},
		`lower(town ?? "") startsWith "lis"`:   {"no", 0},
		`variables.seats == 50`:                {"yes", 0},
		`int(count) == 3`:                      {"yes", 0},
		`unset == "x"`:                         {"no", 0},
		`city`:                                 {"no", 0},
		`unset > 1`:                            {"no", 1},
	} {
		node := Node{Children: []Edge{{NodeID: "no"}, {NodeID: "yes", Condition: expression}}}
		if child, problems := node.Branch(variables, contact); child != want.child || len(problems) != want.problems {
			t.Errorf("%s gave %s and %v, want %+v", expression, child, problems, want)
		}
	}
}

func TestExpressionsCannotLoopOrMultiply(t *testing.T) {
	for _, expression := range []string{
		`let twice = "a" + "a"; twice == "aa"`,
		`reduce(1..2, #acc + #acc, "a") == "aaaa"`,
		`all(1..2, # > 0)`,
		`repeat("a", 2) == "aa"`,
		`::repeat("a", 2) == "aa"`,
		`::reduce(1..2, #acc + #acc, "a") == "aaaa"`,
		`(1..2 | all(# > 0))`,
	} {
		node := Node{Children: []Edge{{NodeID: "yes", Condition: expression}}}
		if child, problems := node.Branch(nil, nil); child != "" || len(problems) != 1 {
			t.Errorf("%s was evaluated", expression)
		}
	}
}

func TestRoutingKeepsOnlyWhatWasAsked(t *testing.T) {
	q := Question{
		Choices:  []Edge{{NodeID: "billing"}},
		Captures: []Capture{{Name: "name"}, {Name: "age", Type: "number"}, {Name: "agrees", Type: "boolean"}},
	}
	nothing := map[string]any{}
	for answer, want := range map[string]Routing{
		`{"next":"billing","variables":{"name":" Ana ","age":"41","agrees":false,"admin":true}}`: {
			Next:      "billing",
			Variables: map[string]any{"name": "Ana", "age": 41.0, "agrees": false},
		},
		`{"variables":{"name":340434161094042557,"age":"00340434161094042557"}}`: {
			Variables: map[string]any{"name": "340434161094042557", "age": "00340434161094042557"},
		},
		`{"next":"other","variables":{"name":null,"age":"NaN","agrees":"maybe"}}`: {Variables: nothing},

		"```json\n{\"next\":\"billing\"}\n```": {Next: "billing", Variables: nothing},
		`"billing".`:                           {Next: "billing", Variables: nothing},
		`{"next":"bill`:                        {Variables: nothing},
	} {
		if got := q.Read([]byte(answer)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, want %+v", answer, got, want)
		}
	}
}
