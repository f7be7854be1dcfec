package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"

	"github.com/gobwas/ws"

	"github.com/turnway/turnway/bench/internal/peer"
)

// A player answers every request with one tape, as the model's tokens arrive.
type player struct {
	model   string
	opening []byte
	closing []byte
	// after holds the frame, if any, that follows each token.
	after [][]byte
	idle  chan *upstream
}

// An upstream is a connection to the model, kept between turns with its buffers.
type upstream struct {
	net.Conn
	in   *bufio.Reader
	body *bufio.Reader
}

func serveTurns(l net.Listener, model, tapePath string) error {
	text, err := os.ReadFile(tapePath)
	if err != nil {
		return err
	}
	var tape peer.Tape
	if err := json.Unmarshal(text, &tape); err != nil {
		return err
	}

	last := len(tape.Chunks) - 1
	p := &player{
		model:   model,
		opening: textFrame(tape.History),
		after:   make([][]byte, tape.Tokens),
		idle:    make(chan *upstream, 8192),
		closing: slices.Concat(textFrame(tape.Chunks[last]), textFrame(tape.Metadata), ws.CompiledCloseNormalClosure),
	}
	for i, chunk := range tape.Chunks[:last] {
		token := tape.FirstVisible + i*(tape.Tokens-tape.FirstVisible)/last
		p.after[token] = append(p.after[token], textFrame(chunk)...)
	}

	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		go func() {
			defer conn.Close()
			if err := p.play(conn); err != nil && !errors.Is(err, io.EOF) {
				log.Print(err)
			}
		}()
	}
}

func (p *player) play(conn net.Conn) error {
	if _, err := ws.Upgrade(conn); err != nil {
		return err
	}
	in := bufio.NewReaderSize(conn, 256)
	request, err := readPayload(in)
	if err != nil {
		return err
	}
	if _, err := conn.Write(p.opening); err != nil {
		return err
	}
	if err := p.follow(request, conn); err != nil {
		return err
	}
	if _, err := conn.Write(p.closing); err != nil {
		return err
	}
	_, err = readPayload(in) // the client's close
	return err
}

func (p *player) follow(request []byte, client net.Conn) error {
	u, err := p.connect()
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(u, "POST / HTTP/1.1\r\nHost: model\r\nContent-Length: %d\r\n\r\n%s", len(request), request); err != nil {
		return err
	}

	response, err := http.ReadResponse(u.in, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	u.body.Reset(response.Body)
	token := 0
	for {
		line, err := u.body.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			p.idle <- u
			return nil
		}
		if err != nil {
			return err
		}
		if len(line) == 1 || token == len(p.after) {
			continue
		}
		if frame := p.after[token]; frame != nil {
			if _, err := client.Write(frame); err != nil {
				return err
			}
		}
		token++
	}
}

func (p *player) connect() (*upstream, error) {
	select {
	case u := <-p.idle:
		return u, nil
	default:
		conn, err := net.Dial("tcp", p.model)
		return &upstream{Conn: conn, in: bufio.NewReader(conn), body: bufio.NewReader(nil)}, err
	}
}
