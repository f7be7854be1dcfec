package render

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/turnway/turnway/gateway/channel"
)

var commonKeywords = Keywords{
	"STOP":        channel.Stop,
	"STOPALL":     channel.Stop,
	"UNSUBSCRIBE": channel.Stop,
	"OPTOUT":      channel.Stop,
	"START":       channel.Start,
	"UNSTOP":      channel.Start,
	"HELP":        channel.Help,
}

// Keywords are the words, in upper case, that a service adds to the common ones.
type Keywords map[string]channel.Keyword

// Of returns the keyword that text is, or "".
func (k Keywords) Of(text string) channel.Keyword {
	word := bareWord(text)
	return cmp.Or(commonKeywords[word], k[word])
}

// IsYes reports whether text is YES. That means Start from a user who has opted out,
// and is an ordinary message from anyone else.
func IsYes(text string) bool {
	return bareWord(text) == "YES"
}

// bareWord returns text in upper case, without the punctuation around it.
func bareWord(text string) string {
	isPadding := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }
	return strings.ToUpper(strings.TrimFunc(text, isPadding))
}
