// Package client holds the load generator's clients. They decode as little as
// they can while a turn runs, to leave the CPU to the server.
package client

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/turnway/turnway/bench/internal/peer"
)

var dialer = ws.Dialer{Header: ws.HandshakeHeaderHTTP(http.Header{"Authorization": {"Bearer " + peer.Key}})}

// A socket is a WebSocket that closes when its context ends.
type socket struct {
	conn    net.Conn
	in      *bufio.Reader
	release func() bool
	message []byte
	// received counts bytes of frames, with their headers.
	received int
}

func dial(ctx context.Context, url string) (*socket, error) {
	conn, in, _, err := dialer.Dial(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("dial %s: %w", url, err)
	}
	if in == nil {
		in = bufio.NewReader(conn)
	}
	return &socket{conn: conn, in: in, release: context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
}

func (s *socket) close() {
	s.release()
	_ = s.conn.Close()
}

// write sends a frame in one piece, as a browser does.
func (s *socket) write(frame ws.Frame) error {
	encoded, err := ws.CompileFrame(ws.MaskFrame(frame))
	if err == nil {
		_, err = s.conn.Write(encoded)
	}
	return err
}

func (s *socket) send(format string, args ...any) error {
	return s.write(ws.NewTextFrame(fmt.Appendf(nil, format, args...)))
}

// read returns the next message, valid until the next call. A close frame is
// answered, and gives a wsutil.ClosedError.
func (s *socket) read() ([]byte, error) {
	s.message = s.message[:0]
	for {
		header, err := ws.ReadHeader(s.in)
		if err != nil {
			return nil, err
		}
		start := len(s.message)
		length := int(header.Length)
		s.received += ws.HeaderSize(header) + length
		s.message = slices.Grow(s.message, length)
		payload := s.message[start : start+length]
		if _, err := io.ReadFull(s.in, payload); err != nil {
			return nil, err
		}
		switch header.OpCode {
		case ws.OpPing:
			if err := s.write(ws.NewPongFrame(payload)); err != nil {
				return nil, err
			}
		case ws.OpPong:
		case ws.OpClose:
			code, reason := ws.ParseCloseFrameData(payload)
			_ = s.write(ws.NewCloseFrame(payload)) // the server need not wait for it
			return nil, wsutil.ClosedError{Code: code, Reason: reason}
		default:
			s.message = s.message[:start+length]
			if header.Fin {
				return s.message, nil
			}
		}
	}
}
