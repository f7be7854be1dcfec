package socket

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"github.com/turnway/turnway/internal/base/fault"
)

// A Response is the answer to an Exchange: one call of Whole, or any number of Event.
// Only the Handler and Exchange.Fail may use it.
type Response struct {
	// Header may be changed until the response has begun.
	Header http.Header

	wire *bufferedConn
	fail func(*fault.Error)
	// chunked lets a client tell the end of a stream from a broken connection.
	chunked     bool
	toNodeFetch bool

	// mu keeps a ping from splitting an event, and guards the fields below.
	mu        sync.Mutex
	begun     bool
	streaming bool
}

// Begun reports whether the status has been sent.
func (r *Response) Begun() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.begun
}

// Whole sends all of the response. Its body is JSON, or nil with the status 204.
func (r *Response) Whole(status int, body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if body != nil {
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	r.wire.backlog.Force(len(body))
	_ = r.wire.send(r.head(status), body, true) // uncork reports the error
}

// BeginEvents sends the status and the headers of an event stream, unless they have been sent.
func (r *Response) BeginEvents() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.begun {
		return
	}
	r.streaming = true
	r.Header.Set("Content-Type", "text/event-stream")
	r.Header.Set("X-Accel-Buffering", "no")
	if r.chunked {
		r.Header.Set("Transfer-Encoding", "chunked")
	}
	_, _ = r.wire.Write(r.head(http.StatusOK)) // uncork reports the error
}

// Event sends one event, whose data must have no line break.
func (r *Response) Event(data []byte) {
	r.BeginEvents()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wire.backlog.Force(len(data))
	_ = r.writeField("data: ", data) // uncork reports the error
}

// head marks the response as begun. The caller holds mu.
func (r *Response) head(status int) []byte {
	r.begun = true
	r.Header.Set("Cache-Control", "no-store")
	r.Header.Set("X-Content-Type-Options", "nosniff")
	if r.streaming && r.toNodeFetch {
		// After "Connection: close", it would take a broken stream for a whole one.
		r.Header.Set("Keep-Alive", "timeout=0")
	} else {
		r.Header.Set("Connection", "close")
	}

	var head bytes.Buffer
	fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = r.Header.Write(&head) // a Buffer cannot fail
	head.WriteString("\r\n")
	return head.Bytes()
}

// writeField writes an event of one line. The caller holds mu.
func (r *Response) writeField(name string, value []byte) error {
	start := []byte(name)
	end := "\n\n"
	if r.chunked {
		start = fmt.Appendf(nil, "%x\r\n%s", len(name)+len(value)+len(end), name)
		end += "\r\n"
	}
	_ = r.wire.send(start, value, false) // the next write gives the same error
	return r.wire.send(nil, []byte(end), false)
}

func (r *Response) send(frame []byte) { r.Event(frame) }

// ping can send nothing while the status is undecided.
func (r *Response) ping() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.streaming {
		return nil
	}
	return r.writeField(": ping", nil)
}

func (r *Response) close(failure *fault.Error) {
	r.wire.cork()
	if failure != nil {
		r.fail(failure)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.streaming && r.chunked {
		_ = r.wire.send(nil, []byte("0\r\n\r\n"), true)
	}
	_ = r.wire.uncork()
	r.wire.backlog.Release()
	_ = r.wire.Close()
}
