package render

import (
	"strings"
	"unicode"
)

// A Keyword is what a message of one word asks of the channel itself.
type Keyword int

// The keywords.
const (
	NoKeyword Keyword = iota
	Stop
	Start
	Help
	// Yes is Start from someone who has opted out, and a message from anyone else.
	Yes
)

var keywords = map[string]struct {
	Keyword
	// Twilio acts on these whatever we do. On WhatsApp they are about an order.
	smsOnly bool
}{
	"STOP": {Stop, false}, "STOPALL": {Stop, false}, "UNSUBSCRIBE": {Stop, false}, "OPTOUT": {Stop, false},
	"CANCEL": {Stop, true}, "END": {Stop, true}, "QUIT": {Stop, true}, "REVOKE": {Stop, true},
	"START": {Start, false}, "UNSTOP": {Start, false}, "YES": {Yes, false},
	"HELP": {Help, false}, "INFO": {Help, true},
}

// KeywordOf ignores letter case, and punctuation around the word.
func KeywordOf(channel, text string) Keyword {
	word := strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	if k := keywords[strings.ToUpper(word)]; !k.smsOnly || channel == SMS {
		return k.Keyword
	}
	return NoKeyword
}

// listing writes numbered options as lines. Typing a label that is a keyword
// would not select it, and might end all messages, so that line says what to type.
func listing(channel string, options []Option) string {
	lines := make([]string, len(options))
	for i, option := range options {
		lines[i] = Option{Number: option.Number, Title: inBody(channel, option.Title)}.line()
		if k := KeywordOf(channel, option.Title); k != NoKeyword && k != Yes {
			lines[i] += " (send the number, not the word)"
		}
	}
	return strings.Join(lines, "\n")
}
