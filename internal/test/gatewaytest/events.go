package gatewaytest

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/test/testenv"
)

// A Stream is a response that is read as server-sent events. Its Body is set if it is none.
type Stream struct {
	Response
	// Events holds the data of those that have been read.
	Events []JSON
	// Err is why reading stopped: nil at the response's proper end.
	Err error
	// Close drops the connection.
	Close func()

	t     testing.TB
	lines *bufio.Scanner
}

// Stream calls any route, such as "POST /ai-sdk/shop", and returns once the headers have come.
func (n *Node) Stream(t testing.TB, route string, header http.Header, body any) *Stream {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	var content []byte
	if body != nil {
		content = encode(t, body)
	}
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Timeout)
	request, err := http.NewRequestWithContext(ctx, method, n.URL+path, bytes.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // it ends with its context
	if err != nil {
		t.Fatalf("%s: %v", route, err)
	}

	s := &Stream{Response: Response{Status: response.StatusCode, Header: response.Header}, Close: cancel, t: t}
	if response.Header.Get("Content-Type") != "text/event-stream" {
		whole, err := io.ReadAll(response.Body)
		s.Body = JSON(whole)
		s.Err = err
	}
	s.lines = bufio.NewScanner(response.Body)
	s.lines.Buffer(nil, 16<<20)
	return s
}

func (s *Stream) next() (JSON, bool) {
	for s.lines.Scan() {
		data, isData := strings.CutPrefix(s.lines.Text(), "data: ")
		if isData {
			s.Events = append(s.Events, JSON(data))
			return JSON(data), true
		}
	}
	s.Err = s.lines.Err()
	return "", false
}

// Until reads up to the next event that holds a text.
func (s *Stream) Until(text string) JSON {
	s.t.Helper()
	for {
		event, ok := s.next()
		if !ok {
			s.t.Fatalf("the stream ended without %q: %d %s %v, %v", text, s.Status, s.Body, s.Events, s.Err)
		}
		if strings.Contains(string(event), text) {
			return event
		}
	}
}

// Drain reads to the end.
func (s *Stream) Drain() *Stream {
	for {
		if _, ok := s.next(); !ok {
			return s
		}
	}
}

// Deltas joins the text that has been read, in OpenAI's, the AI SDK's or AG-UI's form.
func (s *Stream) Deltas() string {
	var text strings.Builder
	for _, event := range s.Events {
		if event.Type() == "text-delta" || event.Type() == "TEXT_MESSAGE_CONTENT" {
			text.WriteString(event.Text("delta"))
		}
		text.WriteString(event.Text("choices.0.delta.content"))
	}
	return text.String()
}

// AISDKMessage is the body of an AI SDK request with one message.
func AISDKMessage(convoID, mid, text string) Object {
	message := Object{"id": mid, "role": "user", "parts": []Object{{"type": "text", "text": text}}}
	return Object{"id": convoID, "messages": []Object{message}, "trigger": "submit-message"}
}

// AGUIMessage is the body of an AG-UI request with one message.
func AGUIMessage(convoID, mid, text string) Object {
	return Object{"threadId": convoID, "runId": "run-1", "messages": []Object{{"id": mid, "role": "user", "content": text}}}
}

// Completion is the body of an OpenAI request with one message.
func Completion(agent, text string) Object {
	return Object{"model": agent, "messages": []Object{{"role": "user", "content": text}}}
}
