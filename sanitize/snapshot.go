package sanitize

import (
	"slices"
	"strconv"

	"github.com/bytedance/sonic"

	"github.com/turnway/turnway/uiengine"
)

// A messageList is the encoded messages of a turn. Only the last can grow, so
// each byte is encoded once.
type messageList struct {
	id string
	ts int64

	encoded []byte
	count   int
	closer  string // what the last message lacks, while it is open
}

// A position is a length that a messageList can go back to.
type position struct {
	bytes int
	count int
}

func (l *messageList) end() position { return position{bytes: len(l.encoded), count: l.count} }

func (l *messageList) truncate(to position) {
	l.encoded = l.encoded[:to.bytes]
	l.count = to.count
	l.closer = ""
}

// reserve makes room for n more bytes. It doubles, as append alone would copy more often.
func (l *messageList) reserve(n int) {
	if cap(l.encoded)-len(l.encoded) < n {
		l.encoded = slices.Grow(l.encoded, len(l.encoded)+n)
	}
}

// open starts a message whose payload begins with start and will end with closer.
func (l *messageList) open(messageType, start, closer string) {
	l.reserve(256)
	b := l.encoded
	if l.count > 0 {
		b = append(b, ',')
	}
	b = append(b, `{"from":"bot","type":"`...)
	b = append(b, messageType...)
	b = append(b, `","ts":`...)
	b = strconv.AppendInt(b, l.ts, 10)
	b = append(b, `,"mid":"`...)
	b = appendEscaped(b, l.id)
	b = append(b, '-')
	b = strconv.AppendInt(b, int64(l.count), 10)
	b = append(b, `","item":{"type":"`...)
	b = append(b, messageType...)
	b = append(b, `","payload":`...)
	b = append(b, start...)

	l.encoded = b
	l.count++
	l.closer = closer
}

func (l *messageList) isOpen() bool { return l.closer != "" }

func (l *messageList) close() {
	l.encoded = append(l.encoded, l.closer...)
	l.closer = ""
}

func (l *messageList) add(messageType string, payload uiengine.Payload) {
	l.open(messageType, "", "}}")
	l.encode(payload)
	l.close()
}

// addText continues the open text, or starts one.
func (l *messageList) addText(text []byte) {
	if !l.isOpen() {
		l.open(uiengine.TypeText, `{"message":"`, `"}}}`)
	}
	l.reserve(len(text))
	l.encoded = appendEscaped(l.encoded, text)
}

// addCard continues the open carousel, or starts one.
func (l *messageList) addCard(card *uiengine.Card) {
	if l.isOpen() {
		l.encoded = append(l.encoded, ',')
	} else {
		l.open(uiengine.TypeCarousel, `{"cards":[`, `]}}}`)
	}
	l.encode(card)
}

func (l *messageList) encode(payload uiengine.Payload) {
	data, err := sonic.Marshal(payload)
	if err != nil {
		panic("sanitize: a checked payload has no JSON form: " + err.Error())
	}
	l.reserve(len(data))
	l.encoded = append(l.encoded, data...)
}

// appendEscaped appends valid UTF-8 as a piece of a JSON string.
func appendEscaped[T string | []byte](dst []byte, s T) []byte {
	const hex = "0123456789abcdef"
	for i := range len(s) {
		c := s[i]
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case c == '\n':
			dst = append(dst, '\\', 'n')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return dst
}
