package markdown

import "bytes"

// angle handles a "<": an autolink, a tag or just a character.
func (f *Filter) angle(rest []byte) bool {
	end, url, isLink := f.readAutolink(rest)
	if isLink == wait {
		return false
	}
	if isLink == yes {
		return f.autolink(rest, end, url)
	}

	switch f.mayOpenTag(rest, end) {
	case wait:
		return false
	case yes:
		return f.unlessCode(rest, func() { f.escape(1, "&lt;", HTMLEscaped) })
	default:
		f.keptAngle = true
		f.emit(1)
		return true
	}
}

// readAutolink returns the offset of an autolink's ">" and its URL. For anything
// else the offset is -1 if a later edit could still make it an autolink.
func (f *Filter) readAutolink(rest []byte) (int, string, answer) {
	const maxAddress = 330
	if oneOf(at(rest, 1), "!?") {
		return -1, "", no
	}

	end := 1 + runOf(upTo(rest[1:], maxAddress), isEmail)
	if f.needsInput(rest, end) {
		return 0, "", wait
	}

	word := rest[1:end]
	c := at(rest, end)
	switch {
	case c == '>' && bytes.IndexByte(word, '@') > 0:
		return end, "mailto:" + string(word), yes
	case c == ':' && len(word) > 1 && isLetter[word[0]] && runOf(word, isScheme) == len(word):
		for end < len(rest) && rest[end] > ' ' && rest[end] != '<' && rest[end] != '>' {
			end++
		}
		if f.needsInput(rest, end) {
			return 0, "", wait
		}
		if at(rest, end) == '>' {
			return end, string(rest[1:end]), yes
		}
		return -1, "", no
	case len(word) == maxAddress || c == '[' || c == '\\' && len(word) > 0:
		return -1, "", no
	}
	return end, "", no
}

func (f *Filter) autolink(rest []byte, end int, url string) bool {
	label := rest[1:end]
	if isInert(label) && !entity.Match(label) && f.judge.Allows(url, false) {
		f.emitInert(end + 1)
		return true
	}

	return f.unlessCode(rest, func() {
		if f.keptAngle || isAlnum[f.last()] || !f.mayCut() {
			// Cutting could complete an earlier tag, or mangle Vec<std::string>.
			f.escape(1, "&lt;", LinkReduced)
			return
		}
		f.state = f.checkpoint()
		f.spliced = true
		f.escape(end+1, string(label), LinkReduced)
	})
}

// mayOpenTag reports whether a "<" that is no autolink has to be escaped.
func (f *Filter) mayOpenTag(rest []byte, wordEnd int) answer {
	next := at(rest, 1)
	switch {
	case wordEnd < 0, next == '/' && !isDigit[at(rest, 2)], isLetter[next] && !isAlnum[f.last()]:
		return yes
	case !isLetter[next]:
		return no
	}

	// In "a<b, so" the comma shows that this is a comparison.
	lineIsBlank := false
	wrapped := false
	for i := 1; i < maxTag; i++ {
		c := at(rest, i)
		switch {
		case f.needsInput(rest, i):
			return wait
		case c == '\n' && lineIsBlank:
			return no
		case c == '\n':
			lineIsBlank = true
			wrapped = true
		case isTagWord[c] || c == '\r':
			lineIsBlank = lineIsBlank && c <= ' '
		case oneOf(c, ">=/[!"), c == '<' && wrapped:
			return yes
		default:
			return no
		}
	}
	return yes
}
