// Package replyparse reads a model's output as it streams, and finds the messages in
// it however loosely they are written: fenced, wrapped, amid prose or reasoning,
// or cut short.
//
// Each byte is read once, and what a Sink is told, once joined, does not depend
// on how the output was split.
package replyparse

import (
	"bytes"
	"unicode"
)

// holdBack is how much of an output that starts with prose stays hidden, as it
// may be reasoning or a preamble.
const holdBack = 512

// A Sink receives what a Reader finds. An index is a message's place in the output.
type Sink interface {
	// Knows reports whether a message type exists.
	Knows(messageType string) bool
	// Text continues the text message at index, which is -1 for prose.
	Text(index int, piece string)
	// Card continues the carousel at index with its nth card.
	Card(index, n int, card *Value)
	// End closes the message that Text or Card began.
	End(index int)
	// Message gives a whole element that did not stream. It may be any value, or nil.
	Message(index int, message *Value)
	// Unfinished reports that the output ended inside a message that did not stream.
	Unfinished(index int)
	// Discard takes back everything so far: it was reasoning or a preamble.
	Discard()
}

// A Reader reads one output. It is not safe for concurrent use.
type Reader struct {
	sink Sink
	read int // bytes since the start, or since reasoning ended

	json      parser
	candidate []byte // JSON that is prose unless a message turns up in it

	tag      []byte // what may be the start of a reasoning tag
	thinking bool
	previous byte

	prose    []byte // not given to the sink yet
	fence    int    // bytes of "```json" just read
	hasWords bool   // there is prose besides code fences and JSON
	hasProse bool   // the sink has been given some

	found    bool // the output has messages
	trailing bool // prose has followed them
	redo     bool // they are a draft if more follow
}

// NewReader returns a Reader that reports to sink.
func NewReader(sink Sink) *Reader {
	r := &Reader{sink: sink}
	r.json.reader = r
	return r
}

// Holding reports whether what the sink has been told must stay hidden for now.
func (r *Reader) Holding() bool { return r.hasWords && r.read <= holdBack }

// MayDiscard reports whether what the sink has been told may yet prove to be a preamble or reasoning.
func (r *Reader) MayDiscard() bool { return r.hasWords || r.redo }

// Write reads more output, which must be whole UTF-8 characters.
func (r *Reader) Write(s string) {
	for s != "" {
		n := 1
		if r.json.active() {
			n = r.readJSON(s)
		} else if !r.readProse(s[0]) {
			n = 0
		}
		if !r.thinking {
			r.read += n
		}
		s = s[n:]
	}
	if !r.Holding() {
		r.sendProse()
	}
}

// Close ends the output.
func (r *Reader) Close() {
	switch {
	case r.json.confirmed:
		r.json.cutShort()
	case r.json.active() && r.hasWords && !r.candidateHasObject():
		r.keep(r.candidate...)
	case r.json.active():
		r.sink.Unfinished(r.json.index)
	case !r.thinking && len(r.tag) == 1:
		r.addProse('<')
	}

	if !r.hasWords && !r.found && bytes.ContainsRune(r.prose, '"') {
		r.sink.Message(0, nil)
	}
	r.sendProse()
	if r.hasProse {
		r.sink.End(-1)
	}
}

// candidateHasObject reports whether the unfinished JSON had begun an object. A
// brace at its very end counts only after a bracket.
func (r *Reader) candidateHasObject() bool {
	allButLast := r.candidate[:len(r.candidate)-1]
	return bytes.IndexByte(allButLast, '{') >= 0 || bytes.HasSuffix(r.candidate, []byte("[{"))
}

func (r *Reader) readJSON(s string) int {
	n := r.json.read(s)
	if r.json.confirmed {
		r.candidate = r.candidate[:0]
	} else {
		r.candidate = append(r.candidate, s[:n]...)
	}

	if !r.json.active() {
		// "[1]" and "[sic" are words; "[]" and `{"a":1}` are not.
		if !r.found && !bytes.ContainsRune(r.candidate, '"') && bytes.ContainsFunc(r.candidate, isAlnum) {
			r.hasWords = true
		}
		r.keep(r.candidate...)
		r.candidate = r.candidate[:0]
		r.json.confirmed = false
	}
	return n
}

// foundMessage is called by the parser at the first message of a JSON value.
func (r *Reader) foundMessage() {
	if !r.found || r.redo {
		r.sink.Discard()
	}
	r.found = true
	r.redo = false
	r.hasProse = false
	r.prose = nil
}

// readProse reads a byte outside JSON, or reports false if it is to be read again.
func (r *Reader) readProse(c byte) bool {
	switch {
	case len(r.tag) > 0:
		return r.readTag(c)
	case c == '<' && (r.thinking || r.previous != '`'):
		r.tag = append(r.tag, c)
	case r.thinking:
	case (c == '[' || c == '{') && !r.trailing:
		r.json.start(c)
		r.candidate = append(r.candidate, c)
		r.previous = c
		r.fence = 0
	default:
		r.addProse(c)
	}
	return true
}

func (r *Reader) readTag(c byte) bool {
	tag, closing := matchTag(append(r.tag, c))
	switch {
	case tag == partial:
		r.tag = append(r.tag, c)
		return true
	case tag == absent:
		for _, c := range r.tag {
			if !r.thinking {
				r.addProse(c)
			}
		}
		r.tag = r.tag[:0]
		return false
	case closing && !r.thinking:
		r.dropReasoning()
	}

	r.tag = r.tag[:0]
	r.thinking = !closing
	if !r.hasWords {
		r.read = -1
	}
	return true
}

// dropReasoning handles a closing tag that had no opening one.
func (r *Reader) dropReasoning() {
	if r.found && !r.hasWords {
		r.redo = true
		r.trailing = false
		return
	}
	r.sink.Discard()
	r.prose = nil
	r.hasWords = false
	r.hasProse = false
	r.found = false
	r.trailing = false
	r.redo = false
}

func (r *Reader) addProse(c byte) {
	const fence = "```json"
	switch {
	case r.fence < len(fence) && (c == fence[r.fence] || r.fence >= 3 && c|0x20 == fence[r.fence]):
		r.fence++
	case isSpace(c) || c == '`' || c == ',' && r.found:
		r.fence = 0
	case r.found:
		r.trailing = true
	default:
		r.hasWords = true
	}

	r.previous = c
	if len(r.prose) > 0 || r.hasProse || !isSpace(c) {
		r.keep(c)
	}
}

func (r *Reader) keep(prose ...byte) {
	if !r.found {
		r.prose = append(r.prose, prose...)
	}
}

func (r *Reader) sendProse() {
	if r.hasWords && len(r.prose) > 0 {
		r.sink.Text(-1, string(r.prose))
		r.prose = r.prose[:0]
		r.hasProse = true
	}
}

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
