package remoteagent

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var endsInHighSurrogate = regexp.MustCompile(`\\u[dD][89abAB][0-9a-fA-F]{2}"$`)

// A surrogateJoiner decodes the deltas of one text. An agent in JavaScript may cut its text
// between the two UTF-16 halves of an emoji, and neither half is a character by itself.
type surrogateJoiner struct {
	// held is the escape of a first half, such as \ud83d.
	held []byte
}

// decode returns the text of a JSON string, and "" for anything else.
func (j *surrogateJoiner) decode(literal json.RawMessage) string {
	if len(literal) < len(`"x"`) || literal[0] != '"' {
		return ""
	}
	if j.held != nil {
		literal = slices.Concat(literal[:1], j.held, literal[1:])
		j.held = nil
	}
	var text string
	_ = json.Unmarshal(literal, &text) // it is a part of valid JSON

	ending := literal[max(len(literal)-len(`\ud83d"`), 0):]
	whole, cut := strings.CutSuffix(text, string(utf8.RuneError))
	if cut && endsInHighSurrogate.Match(ending) {
		j.held = slices.Clone(ending[:len(ending)-1])
		return whole
	}
	return text
}
