package models

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// A textWriter passes on one attempt's text as valid UTF-8. It is safe for concurrent use.
type textWriter struct {
	onText func(string)

	mu sync.Mutex
	// partial is the start of a character whose end is in the next piece.
	partial string
	closed  bool
	// wrote means that onText was called. Read it only after close.
	wrote bool
}

func (w *textWriter) write(piece string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	if w.partial == "" && utf8.ValidString(piece) {
		w.send(piece)
		return
	}
	piece = w.partial + piece
	whole := len(piece) - partialLength(piece)
	w.partial = piece[whole:]
	w.send(strings.ToValidUTF8(piece[:whole], "\uFFFD"))
}

// close makes later writes do nothing.
func (w *textWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.partial != "" {
		w.send("\uFFFD")
	}
	w.closed = true
}

func (w *textWriter) send(text string) {
	if text != "" {
		w.wrote = true
		w.onText(text)
	}
}

// partialLength counts the bytes at the end of text that begin a character and do not finish it.
func partialLength(text string) int {
	for n := 1; n < utf8.UTFMax && n <= len(text); n++ {
		end := text[len(text)-n:]
		if utf8.RuneStart(end[0]) && !utf8.FullRuneInString(end) {
			return n
		}
	}
	return 0
}
