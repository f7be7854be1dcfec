// Package peer holds what the load generator and the servers written in Go agree on.
package peer

import (
	"bufio"
	"bytes"
	"io"
	"log"
	"net/http"
)

// Key is the API key that every client presents.
const Key = "bench-key-0123456789abcdef"

// A Tape is the frames of one of Turnway's turns, for the floor to write again.
type Tape struct {
	History  []byte
	Metadata []byte
	Chunks   [][]byte
	// The chunks are spread evenly over the model's tokens from FirstVisible on.
	Tokens       int
	FirstVisible int
}

// Ingress returns the routes by which frames, ready made, enter a peer:
//
//	POST /publish/{session}  publishes the body
//	POST /relay/{session}    sends the body to the model, and publishes each line of its answer
//
// publish may keep the frame.
func Ingress(model string, publish func(session string, frame []byte) error) *http.ServeMux {
	mux := http.NewServeMux()
	route := func(pattern string, serve func(session string, body []byte) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err == nil {
				err = serve(r.PathValue("session"), body)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	route("POST /publish/{session}", publish)
	route("POST /relay/{session}", func(session string, prompt []byte) error {
		go func() {
			if err := relay(model, session, prompt, publish); err != nil {
				log.Print(err)
			}
		}()
		return nil
	})
	return mux
}

func relay(model, session string, prompt []byte, publish func(string, []byte) error) error {
	response, err := http.Post("http://"+model, "text/plain", bytes.NewReader(prompt))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if err := publish(session, bytes.Clone(lines.Bytes())); err != nil {
			return err
		}
	}
	return lines.Err()
}
