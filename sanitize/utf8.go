package sanitize

import "unicode/utf8"

// validUTF8 replaces each invalid byte with U+FFFD, so that the result does not
// depend on where a run of them was split.
func validUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// A runeJoiner mends characters that are split between tokens.
type runeJoiner struct{ partial string }

// whole returns the valid text that token completes.
func (j *runeJoiner) whole(token string) string {
	s := j.partial + token
	end := len(s)
	for i := end - 1; i >= 0 && i > len(s)-utf8.UTFMax; i-- {
		if utf8.RuneStart(s[i]) {
			if !utf8.FullRuneInString(s[i:]) {
				end = i
			}
			break
		}
	}
	j.partial = s[end:]
	return validUTF8(s[:end])
}
