package httpchat

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"
)

const maxEvent = 2 << 20

var (
	dataField  = []byte("data:")
	errorField = []byte("error:") // only llama.cpp sends it
)

var lineReaders = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 4096) }}

var errNoEvents = &failure{text: "the response is not an event stream; check baseUrl"}

// An eventReader yields the data of server-sent events. It also takes events
// with no blank line between them, and a plain JSON body as one event.
type eventReader struct {
	lines *bufio.Reader
	ended bool // the body has been read to its end
	plain bool // the body is not an event stream
	begun bool

	long []byte // a line that outgrew the buffer
	data []byte // an event of several lines
}

func newEventReader(body io.Reader) *eventReader {
	lines := lineReaders.Get().(*bufio.Reader)
	lines.Reset(body)
	return &eventReader{lines: lines}
}

func (r *eventReader) release() {
	r.lines.Reset(nil)
	lineReaders.Put(r.lines)
}

// next returns data that is valid until the next call, or a *failure.
func (r *eventReader) next() ([]byte, error) {
	r.data = r.data[:0]
	for !r.ended {
		line, err := r.line()
		if err != nil {
			return nil, err
		}
		if !r.begun && len(line) > 0 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			r.begun = true
			r.plain = bytes.IndexAny(line, "{[<") == 0
		}

		switch {
		case r.plain:
			r.data = append(r.data, line...)
		case bytes.HasPrefix(line, dataField):
			value := bytes.TrimSpace(line[len(dataField):])
			if len(r.data) == 0 && looksWhole(value) {
				return value, nil
			}
			r.data = append(r.data, value...)
		case bytes.HasPrefix(line, errorField):
			return nil, StreamFailure(line[len(errorField):])
		case len(line) == 0 && len(r.data) > 0 && !r.ended:
			return r.data, nil
		}
		if len(r.data) > maxEvent {
			return nil, oversized("an event", maxEvent)
		}
	}
	switch {
	case r.plain && looksWhole(r.data):
		return r.data, nil
	case r.plain:
		return nil, errNoEvents
	}
	return nil, ErrCutOff
}

// looksWhole tells a JSON document or [DONE] from the first of several lines.
func looksWhole(data []byte) bool {
	n := len(data)
	return n >= 2 && (data[0] == '{' && data[n-1] == '}' || data[0] == '[' && data[n-1] == ']')
}

func (r *eventReader) line() ([]byte, error) {
	line, err := r.lines.ReadSlice('\n')
	if err == nil {
		return bytes.TrimSpace(line), nil
	}
	r.long = append(r.long[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		if len(r.long) > maxEvent {
			return nil, oversized("an event", maxEvent)
		}
		line, err = r.lines.ReadSlice('\n')
		r.long = append(r.long, line...)
	}
	r.ended = errors.Is(err, io.EOF)
	if err != nil && !r.ended {
		return nil, ErrCutOff
	}
	return bytes.TrimSpace(r.long), nil
}
