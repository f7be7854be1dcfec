package reply

import "encoding/json"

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
	failed    bool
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
		p.index, p.reported = 0, 0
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
		p.endLiteral()
		return 0
	}
	switch top := p.top(); {
	case isSpace(c) || c == ',' || c == ':':
	case c == '}' || c == ']':
		p.close(c)
	case !p.confirmed && !p.mayStart(top, c):
		p.fail()
		return 0
	case c == '"':
		p.openString(top)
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
	case top.value.kind == Object && !top.hasKey && p.tooDeep == 0:
		return c == '"'
	}
	return c == '"' || c == '{' || c == '[' || isLiteral(c)
}

func isLiteral(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '-' || c == '+' || c == '.'
}

func (p *parser) fail() { p.stack, p.tooDeep, p.failed = p.stack[:0], 0, true }

func (p *parser) newValue(kind Kind, text string) *Value {
	if len(p.values) == 0 {
		p.values = make([]Value, 8)
	}
	v := &p.values[0]
	p.values, v.kind, v.text = p.values[1:], kind, text
	return v
}

func (p *parser) endLiteral() {
	text, kind := string(p.literal), Null
	valid := json.Valid(p.literal)
	p.literal = p.literal[:0]
	switch {
	case !valid && !p.confirmed:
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

// roleOf gives the role of an array or object that opens here.
func (p *parser) roleOf(kind Kind) role {
	if !p.active() || p.top().role == messageList {
		if kind == Array {
			return messageList
		}
		return message
	}
	switch top := p.top(); {
	case top.role == message && top.key == "messages" && kind == Array && !top.done && !top.hasPayload:
		top.done = true
		return messageList
	case top.role == message && top.key == "payload" && kind == Object && !top.done && !top.hasPayload:
		if top.hasType {
			p.confirm(top, true)
		}
		return payload
	case kind == Array && p.streams("carousel", "cards"):
		p.owner().streaming = true
		return cardList
	}
	return other
}

// streams reports whether the next value is that member of that type's payload.
func (p *parser) streams(messageType, key string) bool {
	top := p.top()
	return top.role == payload && top.hasKey && top.key == key && p.confirmed &&
		p.owner().kind == messageType && !p.owner().done
}

// owner returns the innermost open message.
func (p *parser) owner() *frame {
	for i := len(p.stack) - 1; i >= 0; i-- {
		if p.stack[i].role == message {
			return &p.stack[i]
		}
	}
	return nil
}

// confirm decides whether m, which has a type, shows this JSON to be the reply
// and not an example in prose.
func (p *parser) confirm(m *frame, hasPayload bool) {
	if p.confirmed {
		return
	}
	known, isReplyShaped := p.reader.sink.Knows(m.kind), m != &p.stack[0] || !p.reader.hasWords
	if hasPayload && (known || isReplyShaped) || known && isReplyShaped {
		p.confirmed = true
		p.reader.foundMessage()
		for ; p.reported < p.index; p.reported++ {
			p.reader.sink.Message(p.reported, nil)
		}
	}
}

func (p *parser) close(c byte) {
	if p.tooDeep > 0 {
		p.tooDeep--
		return
	}
	top := p.top()
	if (top.value.kind == Array) != (c == ']') {
		// A stray brace between elements is skipped; a bracket supplies the missing braces.
		if c == '}' {
			return
		}
		defer func() {
			if p.active() {
				p.close(c)
			}
		}()
	}
	switch {
	case top.role == cardList:
		p.endStream()
	case top.role == message && !top.done:
		if top.hasType {
			p.confirm(top, false)
		}
		p.report(top.value)
	}
	if p.stack = p.stack[:len(p.stack)-1]; p.active() && top.role != message && top.role != messageList {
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
		v.key, top.hasKey = top.key, false
		top.value.items = append(top.value.items, v)
		if top.role == message && !top.done {
			p.addToMessage(top, v)
		}
	}
}

func (p *parser) addToMessage(m *frame, v *Value) {
	if v.key == "type" && !m.hasType {
		m.kind, m.hasType = v.Str(), true
	}
	if m.hasPayload = m.hasPayload || v.key == "payload"; m.hasType && m.hasPayload {
		p.confirm(m, true)
		m.done = true
		p.report(m.value)
	}
}

func (p *parser) report(v *Value) {
	if p.index++; p.confirmed {
		p.reported = p.index
		p.reader.sink.Message(p.index-1, v)
	}
}

func (p *parser) endStream() {
	m := p.owner()
	m.streaming, m.done = false, true
	p.reader.sink.End(p.index)
	p.index++
	p.reported = p.index
}

// cutShort ends the output inside the value.
func (p *parser) cutShort() {
	if m := p.owner(); m != nil && m.streaming {
		p.endStream()
	} else if m != nil && !m.done {
		p.reader.sink.Unfinished(p.index)
	}
}
