package sanitize

import (
	"slices"
	"strings"
	"unicode"
)

// wordJoiner is invisible. It keeps a sign from being the first character of its line.
const wordJoiner = "\u2060"

// whatsAppLine writes one line in WhatsApp's markup. That markup has no escapes,
// so the styles are first changed until WhatsApp will show every literal mark.
func whatsAppLine(line []char) string {
	for _, mark := range "*_~" {
		showPairsAsCode(line, mark)
	}
	for i, mark := range "*_~" {
		dropClashingStyle(line, mark, 1<<i)
	}
	text := marked(line, 0)
	if strings.HasPrefix(text, "> ") || strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "* ") {
		return wordJoiner + text
	}
	return text
}

// A literalRun is a mark, perhaps repeated, that the reader must see.
type literalRun struct {
	start int
	end   int
	// WhatsApp takes a mark for markup only at the start or the end of a word.
	opens  bool
	closes bool
}

func literalRuns(line []char, mark rune) []literalRun {
	isLiteral := func(c char) bool { return c.r == mark && !c.inURL && c.style&monospace == 0 }
	var runs []literalRun
	for start := 0; start < len(line); start++ {
		if !isLiteral(line[start]) {
			continue
		}
		end := start
		for end < len(line) && isLiteral(line[end]) {
			end++
		}
		before := runeAt(line, start-1)
		after := runeAt(line, end)
		runs = append(runs, literalRun{
			start:  start,
			end:    end,
			opens:  !isLetterOrDigit(before) && !unicode.IsSpace(after),
			closes: !unicode.IsSpace(before) && !isLetterOrDigit(after),
		})
		start = end
	}
	return runs
}

// showPairsAsCode makes code of the words between two literal marks that WhatsApp would pair.
func showPairsAsCode(line []char, mark rune) {
	start := -1
	done := 0
	for _, run := range literalRuns(line, mark) {
		switch {
		case run.start < done:
		case start >= 0 && run.closes:
			for start > done && !unicode.IsSpace(line[start-1].r) {
				start--
			}
			done = run.end
			for !unicode.IsSpace(runeAt(line, done)) {
				done++
			}
			showAsCode(line[start:done])
			start = -1
		case run.opens && start < 0:
			start = run.start
		}
	}
}

func showAsCode(chars []char) {
	if slices.ContainsFunc(chars, func(c char) bool { return c.r == '`' }) {
		return // code cannot hold a backtick
	}
	for i, c := range chars {
		if !c.inURL {
			chars[i].style = monospace
		}
	}
}

// dropClashingStyle takes a style off the line if one of its marks would pair with a literal one.
func dropClashingStyle(line []char, mark rune, s style) {
	lastStyled := -1
	for i, c := range line {
		if c.style&s != 0 {
			lastStyled = i
		}
	}

	clashes := slices.ContainsFunc(literalRuns(line, mark), func(run literalRun) bool {
		opensBefore := run.opens && run.start <= lastStyled
		closesWithin := run.closes && line[run.start].style&s != 0
		return opensBefore || closesWithin
	})
	if clashes {
		for i := range line {
			line[i].style &^= s
		}
	}
}

// marked joins characters, with the marks of styleMarks[from:].
func marked(chars []char, from int) string {
	if from == len(styleMarks) {
		return textOf(chars)
	}
	var out strings.Builder
	mark := styleMarks[from : from+1]
	bit := style(1) << from
	for len(chars) > 0 {
		end := 1
		for end < len(chars) && chars[end].style&bit == chars[0].style&bit {
			end++
		}
		text := marked(chars[:end], from+1)
		core := strings.TrimSpace(text)
		if core != "" && chars[0].style&bit != 0 {
			text = strings.Replace(text, core, mark+core+mark, 1)
		}
		out.WriteString(text)
		chars = chars[end:]
	}
	return out.String()
}

// runeAt returns a space beyond either end of the line.
func runeAt(line []char, i int) rune {
	if i < 0 || i >= len(line) {
		return ' '
	}
	return line[i].r
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
