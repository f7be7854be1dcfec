package remoteagent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
)

// maxEventBytes is generous, as some agents put a whole conversation in an event.
const maxEventBytes = 16 << 20

// Done is the data with which two of the protocols end a stream.
const Done = "[DONE]"

var (
	errEventTooLarge = errors.New("an event is too large")
	// fieldOrComment matches the first line of an event stream.
	fieldOrComment = regexp.MustCompile(`^(data|event|id|retry|):`)
)

// A notEventsError is a body that is neither an event stream nor JSON.
type notEventsError struct{ start string }

func (e *notEventsError) Error() string { return "the body is not an event stream" }

// An eventReader yields the data of server-sent events. A body of JSON counts as one
// event, as a server that does not stream sends that.
type eventReader struct {
	body  *bufio.Reader
	begun bool
	line  []byte
	data  []byte
}

func newEventReader(body io.Reader) *eventReader { return &eventReader{body: bufio.NewReader(body)} }

// next returns valid UTF-8 that the caller may keep.
func (r *eventReader) next() ([]byte, error) {
	r.data = r.data[:0]
	for {
		line, err := r.readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if !r.begun && len(line) > 0 {
			r.begun = true
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			if !fieldOrComment.Match(line) {
				return r.wholeBody(line)
			}
		}

		if value, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			r.data = append(append(r.data, value...), '\n')
		}
		if len(r.data) > maxEventBytes {
			return nil, errEventTooLarge
		}
		// The last event may lack its blank line.
		if len(line) == 0 || err != nil && isWhole(r.data) {
			if data := bytes.TrimSpace(r.data); len(data) > 0 {
				return validUTF8(data), nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func isWhole(data []byte) bool { return json.Valid(data) || string(bytes.TrimSpace(data)) == Done }

func validUTF8(data []byte) []byte { return bytes.ToValidUTF8(data, []byte("\uFFFD")) }

func (r *eventReader) readLine() ([]byte, error) {
	r.line = r.line[:0]
	for {
		piece, err := r.body.ReadSlice('\n')
		r.line = append(r.line, piece...)
		if len(r.line) > maxEventBytes {
			return nil, errEventTooLarge
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimRight(r.line, "\r\n"), err
		}
	}
}

// wholeBody returns a body that starts with firstLine, if it is a JSON object that a protocol could know.
func (r *eventReader) wholeBody(firstLine []byte) ([]byte, error) {
	notEvents := &notEventsError{start: string(firstLine)}
	if !bytes.HasPrefix(firstLine, []byte("{")) {
		return nil, notEvents
	}
	rest, err := io.ReadAll(io.LimitReader(r.body, maxEventBytes))
	if err != nil {
		return nil, err
	}
	body := append(bytes.Clone(firstLine), rest...)
	var shape Shape
	if json.Unmarshal(body, &shape) != nil || shape.Choices == nil {
		return nil, notEvents
	}
	return validUTF8(body), nil
}
