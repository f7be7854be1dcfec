package report

import (
	"fmt"
	"html"
	"strings"
)

// The chart's measures, in pixels, and the largest ratio that its bars show.
const (
	chartWidth   = 980
	barsLeft     = 500
	barsTop      = 56
	pixelsPerOne = 170
	lineHeight   = 24
	longestBar   = 2.0
)

// Chart returns an SVG with a bar for each measured ratio and a tick at its target.
func Chart(rows []*Row) string {
	var bars strings.Builder
	x := func(ratio float64) float64 { return barsLeft + pixelsPerOne*min(max(ratio, 0), longestBar) }
	y := barsTop
	for _, r := range rows {
		for _, t := range r.Targets {
			s, verdict := r.judge(t)
			colour, drawn := map[string]string{met: "#2b7bba", missed: "#d9730d"}[verdict]
			if !drawn || !t.isRatio() {
				continue
			}
			fmt.Fprintf(&bars, `<text x="12" y="%d" font-weight="bold">%s</text><text x="112" y="%[1]d">%[3]s</text>`,
				y+12, html.EscapeString(r.Name), html.EscapeString(t.title()))
			fmt.Fprintf(&bars, `<rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/>`, barsLeft, y, x(s.Median)-barsLeft, colour)
			fmt.Fprintf(&bars, `<path d="M%.1f %dv22" stroke="#111" stroke-width="2"/>`, x(t.Limit), y-3)
			fmt.Fprintf(&bars, `<text x="%.0f" y="%d">%s× %s</text>`+"\n", x(longestBar)+12, y+12, Number(s.Median),
				strings.Trim(verdict, "*"))
			y += lineHeight
		}
	}

	var b strings.Builder
	fmt.Fprintf(&b,
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" `+
			`font-size="12" role="img">`+"\n", chartWidth, y+8)
	b.WriteString(`<title>Turnway's ratios beside their targets</title><rect width="100%" height="100%" fill="#fff"/>` + "\n")
	b.WriteString(`<text x="12" y="24" font-size="15">Median ratios. Shorter is better; the black tick is the target.</text>` + "\n")
	for ratio := 0.0; ratio <= longestBar; ratio += 0.5 {
		fmt.Fprintf(&b,
			`<path d="M%g %dV%d" stroke="#ddd"/><text x="%[1]g" y="%[4]d" text-anchor="middle" `+
				`fill="#555">%g×</text>`+"\n", x(ratio), barsTop-6, y, barsTop-10, ratio)
	}
	return b.String() + bars.String() + "</svg>\n"
}
