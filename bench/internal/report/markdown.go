package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Markdown returns a table of the targets, and then one of figures for each row.
func Markdown(rows []*Row) string {
	var b strings.Builder
	b.WriteString("## Targets\n\n| Row | Figure | Median (range) | Target | Verdict |\n|-|-|-|-|-|\n")
	for _, r := range rows {
		for _, t := range r.Targets {
			s, verdict := r.judge(t)
			figure := s.String()
			times := ""
			if verdict == failed || verdict == notMeasured {
				figure = ""
			}
			if t.isRatio() {
				times = "×"
			}
			fmt.Fprintf(&b, "| %s | %s | %s | %s %g%s | %s |\n", r.Name, t.title(), figure, t.Bound, t.Limit, times, verdict)
		}
	}
	for _, r := range rows {
		if len(r.Servers) > 0 {
			r.table(&b)
		}
	}
	return b.String()
}

func (r *Row) table(b *strings.Builder) {
	fmt.Fprintf(b, "\n## %s\n\n%s\n\n| | %s |\n|-%s|\n",
		r.Name, r.Work, strings.Join(r.Servers, " | "), strings.Repeat("|-", len(r.Servers)))
	for _, metric := range r.Metrics {
		cells := make([]string, len(r.Servers))
		for i, server := range r.Servers {
			if s, ok := r.spread(Figure{Server: server, Metric: metric}, Figure{}); ok {
				cells[i] = s.String()
			}
		}
		if slices.Max(cells) != "" {
			fmt.Fprintf(b, "| %s | %s |\n", metric, strings.Join(cells, " | "))
		}
	}
}

func (s Spread) String() string {
	if Number(s.Min) == Number(s.Max) {
		return Number(s.Median)
	}
	return fmt.Sprintf("%s (%s–%s)", Number(s.Median), Number(s.Min), Number(s.Max))
}

// Number writes three significant digits, or all of a larger whole part.
func Number(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(v))))), 64)
}
