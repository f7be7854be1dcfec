package richtext

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// maxOpeners bounds the search for a pair, and how deep formatting nests.
const maxOpeners = 16

// A run is one mark, repeated.
type run struct {
	mark  byte
	start int
	end   int
}

func (r run) size() int { return r.end - r.start }

// isWeak reports whether the run is of a kind that sums, ranges and names often have.
func (r run) isWeak() bool { return r.size() == 1 || r.mark == '_' }

func (r run) isTooLong() bool { return r.size() > 3 || r.mark == '~' && r.size() > 2 }

// An opener is a run that waits for its pair. Its unused marks are the text of out[index].
type opener struct {
	run
	index int
}

var specialName = regexp.MustCompile(
	`^__(?:all|call|class|dict|dirname|doc|enter|eq|exit|file|filename|future|init|len|main|name|new|proto|pycache|` +
		`repr|str|tests|version)__`)

func (s *scanner) runAt(start int) run {
	end := start
	for end < len(s.text) && s.text[end] == s.text[start] {
		end++
	}
	return run{s.text[start], start, end}
}

// marks reads a run of asterisks, underscores or tildes.
func (s *scanner) marks() {
	name := specialName.FindString(s.text[s.pos:])
	if name != "" {
		s.keep(len(name))
		return
	}

	r := s.runAt(s.pos)
	s.pos = r.end
	unused := r.size()
	if s.canClose(r) {
		unused = s.close(r)
		s.sawFootnote = s.sawFootnote || r.mark == '*' && unused == 1
	}

	if unused == r.size() && s.canOpen(r) {
		if len(s.openers) == maxOpeners {
			s.openers = s.openers[1:]
		}
		s.openers = append(s.openers, opener{r, len(s.out)})
	}
	s.out = append(s.out, Inline{Text: s.text[r.start : r.start+unused]})
}

// canOpen reports whether a run stands at the start of a word.
func (s *scanner) canOpen(r run) bool {
	before := lastChar(s.text[:r.start])
	after := s.charAt(r.end)
	if r.isTooLong() || unicode.IsSpace(after) || strings.ContainsRune(")]}”", after) || isQuoted(before, after) {
		return false
	}

	if r.isWeak() || r.size() == 3 {
		isExtension := after == '.' && s.charAt(r.end+1) != '.'
		if isExtension || strings.ContainsRune(`,;:=/`, after) || strings.ContainsRune(`./\`, before) {
			return false
		}
	}

	operand := operandEnd(s.text[:r.start])
	if r.isWeak() {
		isAbout := r.mark == '~' && unicode.IsDigit(after)
		return !isLetterOrDigit(operand) && !isAbout
	}
	return !isCasedOrDigit(operand) || isLetterOrDigit(after) && !isCasedOrDigit(after)
}

// operandEnd returns the last character of text, looking past closing brackets and a number's unit sign.
func operandEnd(text string) rune {
	text = strings.TrimRight(text, ")]}）")
	number := strings.TrimRightFunc(text, func(c rune) bool {
		return strings.ContainsRune(`%°'"′″!`, c) || unicode.In(c, unicode.Sc, unicode.No)
	})
	if unicode.IsDigit(lastChar(number)) {
		return lastChar(number)
	}
	return lastChar(strings.TrimRight(text, "²³"))
}

// canClose reports whether a run stands at the end of a word.
func (s *scanner) canClose(r run) bool {
	before := lastChar(s.text[:r.start])
	after := s.charAt(r.end)
	if r.isTooLong() || unicode.IsSpace(before) ||
		strings.ContainsRune("([{", before) || isQuoted(before, after) || after == '@' {
		return false
	}
	if r.isWeak() && s.wordGoesOn(r.end) {
		return false
	}

	// Two numbers stay apart, even with other marks between them.
	next := r.end
	for next < r.end+3 && isMark(s.charAt(next)) {
		next++
	}

	if unicode.IsDigit(s.charAt(next)) {
		return !isCasedOrDigit(before) && !strings.ContainsRune(")].,", before)
	}
	return after != '#' || !unicode.IsDigit(before)
}

// wordGoesOn reports whether the text at i continues a sum, a code or a file's name.
func (s *scanner) wordGoesOn(i int) bool {
	c := s.charAt(i)
	next := s.charAt(i + len(string(c)))
	switch {
	case strings.ContainsRune("(#<{", c), strings.HasPrefix(s.text[i:], "&lt;"):
		return true
	case c == '-':
		return unicode.IsDigit(next)
	case strings.ContainsRune(`./\+`, c), unicode.Is(unicode.Sc, c):
		return isCasedOrDigit(next)
	}
	return isLetterOrDigit(c)
}

func isQuoted(before, after rune) bool { return before == after && (before == '"' || before == '\'') }

// findOpener returns the index of the newest opener that a closer's unused marks fit, or -1.
// Only a run of three can pair with one of another length.
func (s *scanner) findOpener(closer run, unused int) int {
	for i, o := range slices.Backward(s.openers) {
		fits := len(s.out[o.index].Text) == unused || o.size() == 3 || closer.size() == 3
		if o.mark == closer.mark && fits {
			return i
		}
	}
	return -1
}

// close formats the text back to each opener that a run pairs with, and returns how many of its marks are left.
func (s *scanner) close(closer run) int {
	unused := closer.size()
	for unused > 0 {
		i := s.findOpener(closer, unused)
		if i < 0 || s.contentEnd <= s.openers[i].end {
			break
		}
		index := s.openers[i].index
		marks := s.out[index].Text
		used := min(len(marks), unused, 2)
		formatted := Inline{Kind: styleOf(closer.mark, used), Children: slices.Clone(s.out[index+1:])}
		s.out = append(s.out[:index], Inline{Text: marks[used:]}, formatted)
		s.openers = s.openers[:i+1]
		if used == len(marks) {
			s.openers = s.openers[:i]
		}
		unused -= used
	}
	return unused
}

func styleOf(mark byte, count int) InlineKind {
	switch {
	case mark == '~':
		return Struck
	case count == 2:
		return Bold
	}
	return Italic
}
