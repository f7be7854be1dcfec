package markdown

import "strings"

type byteSet = *[256]bool

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	isBlank    = setOf(" \t")
	isDigit    = setOf(digits)
	isLetter   = setOf(letters)
	isAlnum    = setOf(letters + digits)
	isPunct    = setOf("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
	isInLine   = allBut("\r\n")
	isOrdinary = allBut("\r\n`|\\<[]!")

	// isMarkup holds what the block structure of a line can be made of.
	isMarkup       = setOf(" \t>-+*_=#~`|:.)" + digits)
	isDelimiterRow = setOf(" \t|:-")
	isScheme       = setOf(letters + digits + "+.-")
	isEmail        = setOf(letters + digits + ".!#$%&'*+/=?^_`{|}~-@")
	isTagWord      = setOf(letters + digits + "_:.- \t\f\v")
)

func setOf(chars string) byteSet {
	var set [256]bool
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return &set
}

func allBut(chars string) byteSet {
	set := setOf(chars)
	for i := range set {
		set[i] = !set[i]
	}
	return set
}

// runOf counts the leading bytes of b that are in set.
func runOf(b []byte, set byteSet) int {
	for i, c := range b {
		if !set[c] {
			return i
		}
	}
	return len(b)
}

// repeats counts the leading bytes of b that equal c.
func repeats(b []byte, c byte) int {
	n := 0
	for n < len(b) && b[n] == c {
		n++
	}
	return n
}

func allBlank(b []byte) bool { return runOf(b, isBlank) == len(b) }

func isNewline(c byte) bool { return c == '\n' || c == '\r' }

// newlineLen measures the line ending that starts b. A CR always has its LF.
func newlineLen(b []byte) int {
	if b[0] == '\r' {
		return 2
	}
	return 1
}

// at returns b[i], or 0 past the end.
func at(b []byte, i int) byte {
	if i < len(b) {
		return b[i]
	}
	return 0
}

func oneOf(c byte, chars string) bool { return strings.IndexByte(chars, c) >= 0 }

func upTo(b []byte, n int) []byte { return b[:min(len(b), n)] }
