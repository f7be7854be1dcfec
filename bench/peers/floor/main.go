// Command floor reads the input that Turnway reads and writes the bytes that
// Turnway writes, and does nothing else: no keys, parsing, sanitizing, log,
// queues or pings. It shows what the sockets alone cost.
package main

import (
	"flag"
	"io"
	"log"
	"net"

	"github.com/gobwas/ws"
)

func main() {
	listen := flag.String("listen", "", "address to serve")
	model := flag.String("model", "", "address of the model server")
	tape := flag.String("tape", "", "serve /interact with the frames in this file")
	redis := flag.String("redis", "", "serve /watch through the Redis at this address")
	flag.Parse()
	l, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	if *tape != "" {
		log.Fatal(serveTurns(l, *model, *tape))
	}
	log.Fatal(serveWatchers(l, *model, *redis))
}

func textFrame(payload []byte) []byte { return ws.MustCompileFrame(ws.NewTextFrame(payload)) }

func readPayload(in io.Reader) ([]byte, error) {
	frame, err := ws.ReadFrame(in) //nolint:staticcheck // its only peer is the generator
	return ws.UnmaskFrameInPlace(frame).Payload, err
}
