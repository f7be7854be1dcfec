package replyparse

// roleOf gives the role of an array or object that opens here.
func (p *parser) roleOf(kind Kind) role {
	if !p.active() || p.top().role == messageList {
		if kind == Array {
			return messageList
		}
		return message
	}

	top := p.top()
	switch {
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
	known := p.reader.sink.Knows(m.kind)
	isReplyShaped := m != &p.stack[0] || !p.reader.hasWords
	// Any two of these three signs are enough.
	if (hasPayload && known) || (hasPayload && isReplyShaped) || (known && isReplyShaped) {
		p.confirmed = true
		p.reader.foundMessage()
		for ; p.reported < p.index; p.reported++ {
			p.reader.sink.Message(p.reported, nil)
		}
	}
}

func (p *parser) addToMessage(m *frame, v *Value) {
	if v.key == "type" && !m.hasType {
		m.kind = v.Str()
		m.hasType = true
	}
	m.hasPayload = m.hasPayload || v.key == "payload"
	if m.hasType && m.hasPayload {
		p.confirm(m, true)
		m.done = true
		p.report(m.value)
	}
}

func (p *parser) report(v *Value) {
	p.index++
	if p.confirmed {
		p.reported = p.index
		p.reader.sink.Message(p.index-1, v)
	}
}

func (p *parser) endStream() {
	m := p.owner()
	m.streaming = false
	m.done = true
	p.reader.sink.End(p.index)
	p.index++
	p.reported = p.index
}

// cutShort ends the output inside the value.
func (p *parser) cutShort() {
	m := p.owner()
	switch {
	case m == nil:
	case m.streaming:
		p.endStream()
	case !m.done:
		p.reader.sink.Unfinished(p.index)
	}
}
