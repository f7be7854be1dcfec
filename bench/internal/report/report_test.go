package report

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestPercentileIsByNearestRank(t *testing.T) {
	values := make([]int64, 200)
	for i := range values {
		values[i] = int64(200 - i)
	}
	for p, want := range map[float64]int64{0: 1, 50: 100, 99: 198, 100: 200} {
		if got := Percentile(values, p); got != want {
			t.Errorf("p%g = %d, want %d", p, got, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	ours := Figure{"ours", "cpu"}
	theirs := Figure{"theirs", "cpu"}
	rounds := func(values ...float64) (samples []Sample) {
		for _, v := range values {
			samples = append(samples, Sample{"cpu": v})
		}
		return samples
	}
	for name, c := range map[string]struct {
		ours, theirs []Sample
		target       Target
		want         string
	}{
		"ratios pair rounds": {rounds(1, 6, 3), rounds(10, 12, 4), Target{ours, theirs, AtMost, 0.5},
			"| 0.500 (0.100–0.750) | ≤ 0.5× | met |"},
		"just over": {rounds(5.1), rounds(10), Target{ours, theirs, AtMost, 0.5}, "| 0.510 | ≤ 0.5× | **missed** |"},
		"an even count": {rounds(1000, 4000), nil, Target{Of: ours, Bound: AtLeast, Limit: 2000},
			"| 2500 (1000–4000) | ≥ 2000 | met |"},
		"below excludes":         {rounds(7), nil, Target{Of: ours, Bound: Below, Limit: 7}, "**missed**"},
		"a peer was not run":     {rounds(1), nil, Target{ours, theirs, AtMost, 1}, "not measured"},
		"a round of ours failed": {append(rounds(1, 1), nil), rounds(9, 9, 9), Target{ours, theirs, AtMost, 1}, "**failed**"},
		"a peer's round failed":  {rounds(1, 1), append(rounds(9), nil), Target{ours, theirs, AtMost, 1}, "**failed**"},
	} {
		row := &Row{Name: "row", Targets: []Target{c.target}, Samples: map[string][]Sample{"ours": c.ours, "theirs": c.theirs}}
		if got := Markdown([]*Row{row}); !strings.Contains(got, c.want) {
			t.Errorf("%s: no %q in\n%s", name, c.want, got)
		}
	}
}

func TestChartDrawsMeasuredRatios(t *testing.T) {
	ours := Figure{"ours", "a < b"}
	row := &Row{
		Samples: map[string][]Sample{"ours": {{ours.Metric: 3}}, "theirs": {{ours.Metric: 6}}},
		Targets: []Target{{ours, Figure{"theirs", ours.Metric}, AtMost, 1},
			{ours, Figure{"absent", ours.Metric}, AtMost, 1}, {Of: ours, Bound: AtMost, Limit: 5}},
	}
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(Chart([]*Row{row})), &svg); err != nil {
		t.Fatal(err)
	}
	if len(svg.Rects) != 2 || svg.Rects[1].Width != "85.0" {
		t.Errorf("rectangles = %v, want the background and one bar of half a unit", svg.Rects)
	}
}
