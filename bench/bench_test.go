package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/bench/internal/report"
)

func TestEveryTargetNamesFiguresOfItsRow(t *testing.T) {
	for _, r := range rows(full) {
		for _, target := range r.Targets {
			for _, f := range []report.Figure{target.Of, target.Over} {
				if f != (report.Figure{}) && (!slices.Contains(r.Metrics, f.Metric) || !slices.Contains(serverNames([]row{r}), f.Server)) {
					t.Errorf("%s does not measure %v", r.Name, f)
				}
			}
		}
	}
}

func TestChoose(t *testing.T) {
	chosen, err := choose(rows(full), options{only: "idle, stream,wire", servers: "floor,centrifuge"})
	got := append(rowNames(chosen), serverNames(chosen)...)
	if err != nil || !slices.Equal(got, []string{"stream", "idle", centrifuge, floor}) {
		t.Errorf("chose %v, %v", got, err)
	}
	for problem, o := range map[string]options{
		`-only: "strem"`:   {only: "strem"},
		`-servers: "node"`: {servers: "node"},
		"none of those":    {only: "wire", servers: floor},
	} {
		if _, err := choose(rows(full), o); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%+v: got %v, want %s", o, err, problem)
		}
	}
}

func TestSequenceRefusesRepeatedAndUnknownEvents(t *testing.T) {
	s := sequence{seen: make([]bool, 3)}
	for _, step := range []struct {
		mark int
		ok   bool
	}{{2, true}, {0, true}, {2, false}, {3, false}} {
		if err := s.add(step.mark); (err == nil) != step.ok {
			t.Errorf("add(%d) = %v", step.mark, err)
		}
	}
}
