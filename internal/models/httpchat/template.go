package httpchat

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Template reads ordinary text events without decoding them. Within a stream
// they differ only in the text, so once the decoder has read one, any
// event with the same bytes around its text means the same.
type Template struct {
	before []byte // up to the text's opening quote
	after  []byte // from its closing quote to the end, or to the padding's opening quote
	padded bool
	last   []byte // from the padding's closing quote
	text   []byte
}

// paddingKey starts the random string with which OpenAI hides a token's length.
const paddingKey = `"obfuscation":"`

// Learn takes an event that holds text, under these quoted keys, and nothing else.
func (t *Template) Learn(event []byte, text string, keys ...string) {
	t.before = t.before[:0]
	value := event
	for _, key := range keys {
		_, value, _ = bytes.Cut(value, []byte(key))
	}
	value, ok := bytes.CutPrefix(bytes.TrimLeft(value, ": "), []byte(`"`))
	if !ok {
		return
	}
	rest, ok := t.unquote(value)
	if !ok || string(t.text) != text {
		return
	}
	at := bytes.Index(rest, []byte(paddingKey))
	t.padded = at >= 0
	if t.padded {
		at += len(paddingKey)
		_, last, _ := bytes.Cut(rest[at:], []byte(`"`))
		rest = rest[:at]
		t.last = append(t.last[:0], last...)
	}
	t.before = append(t.before, event[:len(event)-len(value)]...)
	t.after = append(t.after[:0], rest...)
}

// Match returns the text of an event that fits, valid until the next call.
func (t *Template) Match(event []byte) ([]byte, bool) {
	value, ok := bytes.CutPrefix(event, t.before)
	if !ok || len(t.before) == 0 {
		return nil, false
	}
	rest, ok := t.unquote(value)
	if !ok {
		return nil, false
	}
	if !t.padded {
		return t.text, sameButSpaces(rest, t.after)
	}
	padding, ok := bytes.CutPrefix(rest, t.after)
	_, last, _ := bytes.Cut(padding, []byte(`"`))
	return t.text, ok && bytes.Equal(last, t.last)
}

// sameButSpaces allows for Anthropic, which pads with spaces before the last brace.
func sameButSpaces(a, b []byte) bool {
	trim := func(s []byte) []byte { return bytes.TrimRight(bytes.TrimSuffix(s, []byte("}")), " ") }
	return bytes.Equal(a, b) || bytes.Equal(trim(a), trim(b))
}

// unquote decodes a JSON string, less its opening quote, into t.text. It leaves
// anything unusual to the decoder.
func (t *Template) unquote(s []byte) (rest []byte, ok bool) {
	t.text = t.text[:0]
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '"':
			return s[i+1:], utf8.Valid(t.text)
		case c < ' ':
			return nil, false
		case c != '\\':
			t.text = append(t.text, c)
		case i+5 < len(s) && s[i+1] == 'u':
			var unit [2]byte
			_, err := hex.Decode(unit[:], s[i+2:i+6])
			r := rune(unit[0])<<8 | rune(unit[1])
			if err != nil || utf16.IsSurrogate(r) {
				return nil, false
			}
			t.text = utf8.AppendRune(t.text, r)
			i += 5
		case i+1 < len(s):
			i++
			escape := strings.IndexByte(`"\/nrt`, s[i])
			if escape < 0 {
				return nil, false
			}
			t.text = append(t.text, "\"\\/\n\r\t"[escape])
		}
	}
	return nil, false
}
