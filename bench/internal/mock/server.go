// Package mock is the model server: it streams prepared replies in OpenAI's
// format, and notes when each piece left. It runs in the load generator, so
// those times and the clients' share a clock.
package mock

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const namePrefix = "script-"

var epoch = time.Now()

// Now reads the clock by which scripts run.
func Now() time.Duration { return time.Since(epoch) }

// A Script is the answer to one request.
type Script struct {
	// Pieces are written one at a time, each as a chunk of the response.
	Pieces [][]byte
	// Wait, if set, returns when piece i is due.
	Wait func(i int)
	// Edit, if set, changes a piece on its way out.
	Edit func(piece []byte) []byte

	sent []atomic.Int64
}

// Sent is the time just before piece i was written, or 0 if it has not been.
func (s *Script) Sent(i int) time.Duration { return time.Duration(s.sent[i].Load()) }

// Every returns a Wait that spaces pieces evenly from the first, without drift.
func Every(gap time.Duration) func(int) {
	var start time.Duration
	return func(i int) {
		if i == 0 {
			start = Now()
		}
		time.Sleep(start + time.Duration(i)*gap - Now())
	}
}

// A Server answers each request with the script that its body names last.
type Server struct {
	net.Listener
	count   atomic.Int64
	scripts sync.Map
}

// Start listens on a free loopback port.
func Start() (*Server, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Listener: l}
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go s.serve(conn)
		}
	}()
	return s, nil
}

// Add returns the prompt that plays script, once.
func (s *Server) Add(script *Script) (prompt string) {
	script.sent = make([]atomic.Int64, len(script.Pieces))
	prompt = name(s.count.Add(1))
	s.scripts.Store(prompt, script)
	return prompt
}

func name(n int64) string { return fmt.Sprintf("%s%09d", namePrefix, n) }

// serve writes to the socket itself: net/http's server would take CPU from the
// server being measured.
func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	in := bufio.NewReader(conn)
	var body bytes.Buffer
	for {
		request, err := http.ReadRequest(in)
		if err != nil {
			return
		}
		body.Reset()
		if _, err := body.ReadFrom(request.Body); err != nil {
			return
		}
		named := body.Bytes()[max(0, bytes.LastIndex(body.Bytes(), []byte(namePrefix))):]
		script, ok := s.scripts.LoadAndDelete(string(named[:min(len(named), len(name(0)))]))
		if !ok {
			_, _ = io.WriteString(conn,
				"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n"+`{"error":{"message":"the request names no unplayed script"}}`)
			return
		}
		if script.(*Script).play(conn) != nil {
			return
		}
	}
}

func (s *Script) play(conn net.Conn) error {
	out := []byte("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
	for i, piece := range s.Pieces {
		if s.Edit != nil {
			piece = s.Edit(piece)
		}
		out = fmt.Appendf(out, "%x\r\n%s\r\n", len(piece), piece)
		if i == len(s.Pieces)-1 {
			out = append(out, "0\r\n\r\n"...)
		}
		if s.Wait != nil {
			s.Wait(i)
		}
		s.sent[i].Store(int64(Now()))
		if _, err := conn.Write(out); err != nil {
			return err
		}
		out = out[:0]
	}
	return nil
}
