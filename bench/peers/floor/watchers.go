package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/gobwas/ws"

	"github.com/turnway/turnway/bench/internal/peer"
)

// A hub writes what Redis sends to each watcher in turn, from one goroutine.
type hub struct {
	redis     string
	subscribe sync.Once

	mu       sync.Mutex
	watchers map[string][]net.Conn
}

func serveWatchers(l net.Listener, model, redis string) error {
	conn, err := net.Dial("tcp", redis)
	if err != nil {
		return err
	}
	commands := make(chan []byte, 4096)
	go func() { log.Fatal(pipeline(conn, commands)) }()
	mux := peer.Ingress(model, func(session string, frame []byte) error {
		commands <- fmt.Appendf(nil, "*3\r\n$7\r\nPUBLISH\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n", len(session), session, len(frame), frame)
		return nil
	})

	h := &hub{redis: redis, watchers: map[string][]net.Conn{}}
	mux.HandleFunc("/watch", func(w http.ResponseWriter, r *http.Request) {
		h.subscribe.Do(h.listen)
		if err := h.add(w, r); err != nil {
			log.Print(err)
		}
	})
	return http.Serve(l, mux)
}

// pipeline sends all the commands that are waiting in one write, and asks for no replies.
func pipeline(conn net.Conn, commands chan []byte) error {
	out := []byte("CLIENT REPLY OFF\r\n")
	for {
		out = append(out, <-commands...)
		if len(commands) > 0 {
			continue
		}
		if _, err := conn.Write(out); err != nil {
			return err
		}
		out = out[:0]
	}
}

func (h *hub) add(w http.ResponseWriter, r *http.Request) error {
	conn, buffered, _, err := ws.UpgradeHTTP(r, w)
	if err != nil {
		return err
	}
	payload, err := readPayload(buffered)
	if err != nil {
		return err
	}
	var command struct{ SessionID string }
	if err := json.Unmarshal(payload, &command); err != nil {
		return err
	}
	h.mu.Lock()
	h.watchers[command.SessionID] = append(h.watchers[command.SessionID], conn)
	h.mu.Unlock()
	_, err = conn.Write(textFrame([]byte(`{"type":"subscribed"}`)))
	return err
}

// listen returns once Redis has confirmed a subscription to every session.
func (h *hub) listen() {
	conn, err := net.Dial("tcp", h.redis)
	if err != nil {
		log.Fatal(err)
	}
	in := bufio.NewReaderSize(conn, 256<<10)
	_, err = io.WriteString(conn, "PSUBSCRIBE *\r\n")
	if err == nil {
		_, err = readArray(in)
	}
	if err != nil {
		log.Fatal(err)
	}
	go func() { log.Fatal(h.deliver(in)) }()
}

// deliver joins the frames that Redis sent together, so that a burst costs each watcher one write.
func (h *hub) deliver(in *bufio.Reader) error {
	pending := map[string][]byte{}
	for {
		message, err := readArray(in) // pmessage, pattern, channel, payload
		if err != nil {
			return err
		}
		session := string(message[2])
		pending[session] = append(pending[session], textFrame(message[3])...)
		if in.Buffered() > 0 {
			continue
		}
		h.mu.Lock()
		for session, frames := range pending {
			for _, conn := range h.watchers[session] {
				_, _ = conn.Write(frames) // a watcher that misses frames fails the run
			}
		}
		h.mu.Unlock()
		clear(pending)
	}
}

// readArray reads a RESP array of strings, in which an integer is left empty.
func readArray(in *bufio.Reader) ([][]byte, error) {
	_, count, err := readHeader(in)
	if err != nil {
		return nil, err
	}
	items := make([][]byte, count)
	for i := range items {
		kind, length, err := readHeader(in)
		if err == nil && kind == '$' {
			items[i] = make([]byte, length+2)
			_, err = io.ReadFull(in, items[i])
			items[i] = items[i][:length]
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func readHeader(in *bufio.Reader) (kind byte, n int, err error) {
	line, err := in.ReadSlice('\n')
	if err != nil {
		return 0, 0, err
	}
	n, err = strconv.Atoi(string(bytes.TrimSpace(line[1:])))
	return line[0], n, err
}
