package replyparse

import (
	"encoding/json"
	"slices"
)

// maxDepth is far deeper than any message. Values below it are skipped.
const maxDepth = 32

// A role is what an open array or object is to the reply.
type role uint8

const (
	other role = iota
	messageList
	message
	payload
	cardList
)

// A frame is an open array or object.
type frame struct {
	value  *Value
	role   role
	key    string
	hasKey bool

	// Of a message:
	kind       string // its type
	hasType    bool
	hasPayload bool
	streaming  bool
	done       bool // the sink has been told all there is, or it only wraps the list
	cards      int
}

// A parser reads one JSON value. Until it has seen a message it gives up at
// anything that is not JSON; from then on it skips what it cannot read.
type parser struct {
	reader    *Reader
	stack     []frame
	tooDeep   int
	confirmed bool
	index     int // of the current message
	reported  int // messages before this one have reached the sink

	literal []byte
	str     stringReader
	values  []Value // allocated in batches
}

func (p *parser) active() bool { return len(p.stack) > 0 }

func (p *parser) top() *frame { return &p.stack[len(p.stack)-1] }

func (p *parser) start(c byte) {
	if !p.reader.found || p.reader.redo {
		p.index = 0
		p.reported = 0
	}
	p.open(c)
}

// read consumes the start of s, and returns how much. Zero is progress too.
func (p *parser) read(s string) int {
	if p.str.open {
		return p.readString(s)
	}
	c := s[0]
	if len(p.literal) > 0 && !isLiteral(c) {
		p.endLiteral(c)
		return 0
	}

	top := p.top()
	switch {
	case isSpace(c) || c == ',' || c == ':':
	case c == '}' || c == ']':
		p.close(c)
	case !p.confirmed && !p.mayStart(top, c):
		p.fail()
		return 0
	case c == '<' && p.reader.hasWords:
		p.cutShort() // perhaps a draft, at the tag that ends the reasoning
		p.fail()
		return 0
	case c == '"' || c == '\'':
		p.openString(top, c)
	case c == '{' || c == '[':
		p.open(c)
	case isLiteral(c):
		p.literal = append(p.literal, c)
	}
	return 1
}

// mayStart reports whether c can come next in JSON that may yet hold a message.
func (p *parser) mayStart(top *frame, c byte) bool {
	switch {
	case top.role == messageList && len(p.stack) == 1 && p.index == p.reported && p.reader.hasWords:
		return c == '{' || c == '['
	case p.wantsKey():
		return c == '"' || c == '\'' || isLiteral(c)
	}
	return c == '"' || c == '\'' && top.hasKey || c == '{' || c == '[' || isLiteral(c)
}

func (p *parser) wantsKey() bool {
	return p.top().value.kind == Object && !p.top().hasKey && p.tooDeep == 0
}

func isLiteral(c byte) bool {
	letter := c|0x20 >= 'a' && c|0x20 <= 'z'
	digit := c >= '0' && c <= '9'
	return letter || digit || c == '-' || c == '+' || c == '.'
}

func (p *parser) fail() {
	p.stack = p.stack[:0]
	p.tooDeep = 0
}

func (p *parser) newValue(kind Kind, text string) *Value {
	if len(p.values) == 0 {
		p.values = make([]Value, 8)
	}
	v := &p.values[0]
	p.values = p.values[1:]
	v.kind = kind
	v.text = text
	return v
}

// replyKeys are recognized without quotes even before a message has been seen.
var replyKeys = []string{"type", "payload", "messages"}

// endLiteral ends a number, a constant or a key without quotes.
func (p *parser) endLiteral(next byte) {
	text := string(p.literal)
	kind := Null
	valid := json.Valid(p.literal)
	p.literal = p.literal[:0]
	top := p.top()
	switch {
	case p.wantsKey() && (p.confirmed && next == ':' || slices.Contains(replyKeys, text)):
		top.key = text
		top.hasKey = true
		return
	case !p.confirmed && (!valid || p.wantsKey()):
		p.fail()
		return
	case text == "true" || text == "false":
		kind = Bool
	case valid && text != "null":
		kind = Number
	}
	p.add(p.newValue(kind, text))
}

func (p *parser) open(c byte) {
	if len(p.stack) == maxDepth {
		p.tooDeep++
		return
	}
	kind := Object
	if c == '[' {
		kind = Array
	}
	p.stack = append(p.stack, frame{value: p.newValue(kind, ""), role: p.roleOf(kind)})
}

func (p *parser) close(c byte) {
	if p.tooDeep > 0 {
		p.tooDeep--
		return
	}
	// A bracket supplies any missing braces, and a brace too many is skipped.
	for c == ']' && p.active() && p.top().value.kind == Object {
		p.pop()
	}
	if p.active() && (p.top().value.kind == Array) == (c == ']') {
		p.pop()
	}
}

func (p *parser) pop() {
	top := p.top()
	switch {
	case top.role == cardList:
		p.endStream()
	case top.role == message && !top.done:
		if top.hasType {
			p.confirm(top, false)
		}
		p.report(top.value)
	}

	p.stack = p.stack[:len(p.stack)-1]
	if p.active() && top.role != message && top.role != messageList {
		p.add(top.value)
	} else if p.active() {
		p.top().hasKey = false
	}
}

// add puts a finished value into the innermost array or object.
func (p *parser) add(v *Value) {
	top := p.top()
	switch {
	case p.tooDeep > 0:
	case top.role == messageList:
		p.report(v)
	case top.role == cardList:
		m := p.owner()
		p.reader.sink.Card(p.index, m.cards, v)
		m.cards++
	case top.value.kind == Array:
		top.value.items = append(top.value.items, v)
	case top.hasKey:
		v.key = top.key
		top.hasKey = false
		top.value.items = append(top.value.items, v)
		if top.role == message && !top.done {
			p.addToMessage(top, v)
		}
	}
}
