package twilio

import (
	"strings"

	"github.com/turnway/turnway/internal/channels/render"
)

// The characters of GSM-7 that take two septets, and those beyond ASCII that take one.
const (
	gsmExtended = "[]{}\\^|~€\f"
	gsmNational = "\r\n¡£¤¥§¿ÄÅÆÇÉÑÖØÜßàäåæèéìñòöøùüΓΔΘΛΞΠΣΦΨΩ"
)

// septets is a character's size in GSM-7, or 0 if it has none.
func septets(r rune) int {
	switch {
	case strings.ContainsRune(gsmExtended, r):
		return 2
	case r >= ' ' && r <= '~' && r != '`', strings.ContainsRune(gsmNational, r):
		return 1
	}
	return 0
}

// An encoding is a character set that an SMS is billed in.
type encoding struct {
	name string
	size render.Measure
	// single is the room in a message of one segment.
	single int
	// multiple is the room in each segment of a longer message.
	multiple int
}

var (
	gsm7 = encoding{name: "GSM-7", size: septets, single: 160, multiple: 153}
	ucs2 = encoding{name: "UCS-2", size: render.UTF16Units, single: 70, multiple: 67}
)

// segments counts what an SMS is billed as. No character is split between two segments.
func segments(text string) (encodingName string, count int) {
	used := gsm7
	if strings.ContainsFunc(text, func(r rune) bool { return septets(r) == 0 }) {
		used = ucs2
	}
	if used.size.Of(text) <= used.single {
		return used.name, 1
	}

	for text != "" {
		text = text[used.size.Prefix(text, used.multiple):]
		count++
	}
	return used.name, count
}
