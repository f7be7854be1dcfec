package knowledge

import (
	"regexp"
	"strings"
)

var (
	markdownLink = regexp.MustCompile(`!?\[([^\[\]\n]*)\]\([^\s]*\)`)
	anyLink      = regexp.MustCompile(markdownLink.String() + `|https?://[^\s<>"。，、]+`)
)

// splitBlock cuts a long block at the best breaks it has, never within a link.
func splitBlock(text string) (pieces []string) {
	if len(text) <= passageSize {
		return []string{text}
	}
	var links [][]int
	if strings.Contains(text, "://") || strings.Contains(text, "](") {
		links = anyLink.FindAllStringIndex(text, -1)
	}

	header := tableHeader(text)
	for start := 0; start < len(text); {
		end := start + bestBreak(text[start:], passageSize-len(header))
		for len(links) > 0 && links[0][1] <= end {
			links = links[1:]
		}
		if len(links) > 0 {
			linkStart, linkEnd := links[0][0], links[0][1]
			if linkStart < end && linkEnd-linkStart <= maxLink {
				end = linkEnd
			}
		}

		if piece := strings.TrimSpace(text[start:end]); piece != "" {
			if start > 0 {
				piece = header + piece
			}
			pieces = append(pieces, piece)
		}
		start = end
	}
	return pieces
}

// tableHeader returns the two lines that open a Markdown table, without which
// its later rows mean little.
func tableHeader(block string) string {
	lines := strings.SplitAfterN(clip(block, passageSize/3), "\n", 3)
	if len(lines) < 3 || !strings.Contains(lines[1], "|") || strings.Trim(lines[1], "|-: \n") != "" {
		return ""
	}
	return lines[0] + lines[1]
}

// breaks lists where a text may be cut, the best places first: after a line, a sentence or a word.
var breaks = [][]string{
	{"\n"},
	{". ", "? ", "! ", "。", "！", "？", "।"},
	{" ", "，", "、"},
}

// bestBreak returns where to cut text so that the first part has at most size bytes.
func bestBreak(text string, size int) int {
	window := clip(text, size)
	if len(window) == len(text) {
		return len(text)
	}
	for _, marks := range breaks {
		best := 0
		for _, mark := range marks {
			if at := strings.LastIndex(window, mark); at > size/3 {
				best = max(best, at+len(mark))
			}
		}
		if best > 0 {
			return best
		}
	}
	return len(window)
}
