package prompt

import (
	"fmt"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/models"
)

// The notes that stand for the middle of a text. Each takes the number of characters left out.
const (
	messageClipped = "\n[… This message is too long, so %d characters are left out here …]\n"
	resultClipped  = "\n[… This result is shortened: %d characters are left out here …]\n"
	valueClipped   = " [… %d characters left out …] "
)

// shortestClip is in tokens. It keeps a result's status and both of its tags.
const shortestClip = 50

// noteBytes is more than any note takes.
const noteBytes = 80

// clip shortens text to about tokens. It keeps the start and the end, since a question
// may come before or after what was pasted with it.
func clip(text string, tokens int, note string) string {
	size := max(tokens, shortestClip) * models.BytesPerToken
	if len(text) <= size {
		return text
	}

	kept := size - noteBytes
	headEnd := runeStart(text, kept*2/3)
	tailStart := runeStart(text, len(text)-kept/3)
	return text[:headEnd] + fmt.Sprintf(note, utf8.RuneCountInString(text[headEnd:tailStart])) + text[tailStart:]
}

// runeStart returns the start of the character that holds text[i].
func runeStart(text string, i int) int {
	for i > 0 && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
