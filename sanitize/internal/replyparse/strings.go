package replyparse

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A stringReader decodes the JSON string that is open.
type stringReader struct {
	open      bool
	streaming bool
	delimiter byte
	text      []byte // decoded and not yet handed on
	escape    []byte // an unfinished escape
	high      rune   // a surrogate that awaits its pair
	quote     []byte // a quote that may be the end, and the white space after it
}

func (p *parser) openString(top *frame, delimiter byte) {
	p.str.delimiter = delimiter
	p.str.open = true
	p.str.streaming = top.role == payload && p.streams("text", "message")
	if p.str.streaming {
		p.owner().streaming = true
		p.reader.sink.Text(p.index, "")
	}
}

func (p *parser) readString(s string) int {
	str := &p.str
	n := 1
	c := s[0]
	switch {
	case len(str.quote) > 0:
		return p.afterQuote(c)
	case len(str.escape) > 0:
		n = str.readEscape(c)
	case c == '\\':
		str.escape = append(str.escape, c)
	case str.high != 0:
		str.dropSurrogate()
		n = 0
	case c == str.delimiter && str.streaming:
		str.quote = append(str.quote, c)
	case c == str.delimiter:
		p.closeString()
	default:
		for n < len(s) && s[n] != str.delimiter && s[n] != '\\' {
			n++
		}
		if str.streaming {
			p.reader.sink.Text(p.index, s[:n])
		} else {
			str.text = append(str.text, s[:n]...)
		}
	}

	if str.streaming && len(str.text) > 0 {
		p.reader.sink.Text(p.index, string(str.text))
		str.text = str.text[:0]
	}
	return n
}

// afterQuote tells the end of a text from a quote that the model forgot to escape.
func (p *parser) afterQuote(c byte) int {
	str := &p.str
	if isSpace(c) {
		str.quote = append(str.quote, c)
		return 1
	}
	endsValue := c == ',' || c == '}' || c == ']'
	startsNext := (c == '"' || c == '`') && len(str.quote) > 1 // after white space
	if endsValue || startsNext {
		p.closeString()
	} else {
		p.reader.sink.Text(p.index, string(str.quote))
	}
	str.quote = str.quote[:0]
	return 0
}

func (p *parser) closeString() {
	text := string(p.str.text)
	if p.str.streaming {
		p.endStream()
	}
	p.str.open = false
	p.str.streaming = false
	p.str.text = p.str.text[:0]
	top := p.top()
	if p.wantsKey() {
		top.key = text
		top.hasKey = true
	} else {
		p.add(p.newValue(String, text))
	}
}

// readEscape returns 0 if c is not part of the escape, which then stands as written.
func (s *stringReader) readEscape(c byte) int {
	const names = `"\/bfnrt'`
	const meanings = "\"\\/\b\f\n\r\t'"
	first := len(s.escape) == 1
	i := strings.IndexByte(names, c)
	switch {
	case first && i >= 0:
		s.put(rune(meanings[i]))
	case first && c == 'u', !first && strings.IndexByte("0123456789abcdefABCDEF", c) >= 0:
		s.escape = append(s.escape, c)
		if len(s.escape) < len(`\u0000`) {
			return 1
		}
		unit, _ := strconv.ParseUint(string(s.escape[2:]), 16, 16)
		s.put(rune(unit))
	default:
		s.dropSurrogate()
		s.text = append(s.text, s.escape...)
		s.escape = s.escape[:0]
		return 0
	}
	s.escape = s.escape[:0]
	return 1
}

// put adds one UTF-16 unit.
func (s *stringReader) put(unit rune) {
	if s.high != 0 {
		pair := utf16.DecodeRune(s.high, unit)
		if pair != utf8.RuneError {
			s.high = 0
			unit = pair
		}
		s.dropSurrogate()
	}
	if unit >= 0xD800 && unit < 0xDC00 {
		s.high = unit
	} else {
		s.text = utf8.AppendRune(s.text, unit)
	}
}

// dropSurrogate replaces a surrogate whose pair did not come.
func (s *stringReader) dropSurrogate() {
	if s.high != 0 {
		s.high = 0
		s.text = utf8.AppendRune(s.text, utf8.RuneError)
	}
}
