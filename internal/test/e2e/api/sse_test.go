package api

import (
	"bufio"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/api/rest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

type eventStream struct {
	*http.Response
	t     *testing.T
	lines *bufio.Scanner
}

type serverSentEvent struct {
	id, name string
	data     gt.JSON
}

// listen asks for a path under rest.Prefix as server-sent events.
func (s *site) listen(header http.Header, path string) eventStream {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.node.URL+rest.Prefix+path, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header = header
	request.Header.Set("Accept", "text/event-stream")
	response, err := (&http.Client{Timeout: testenv.Timeout}).Do(request) //nolint:bodyclose // it ends with the test's context
	if err != nil {
		s.t.Fatal(err)
	}
	return eventStream{response, s.t, bufio.NewScanner(response.Body)}
}

func (s eventStream) next() (e serverSentEvent) {
	s.t.Helper()
	for s.lines.Scan() {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); {
		case field == "id":
			e.id = value
		case field == "event":
			e.name = value
		case field == "data":
			e.data += gt.JSON(value)
		case e.name == "end":
			spec.checkFrame(s.t, "/watch", "error", e.data)
			return e
		case e.data != "":
			spec.checkEvent(s.t, e.data)
			return e
		}
	}
	s.t.Fatalf("the stream ended: %v", s.lines.Err())
	return e
}

// end reads to the end of the stream, and returns the reason for it.
func (s eventStream) end() gt.JSON {
	s.t.Helper()
	e := s.next()
	for e.name != "end" {
		e = s.next()
	}
	want(s.t, "more after the end", s.lines.Scan(), false)
	return e.data
}

func TestServerSentEventsAreStoredThenLiveAndResume(t *testing.T) {
	s := newSite(t)
	s.say(ana, ask("Line one\n\nid: 99\ndata: two"))
	resuming := bearer(ana)
	resuming.Set("Last-Event-ID", "3")
	path := at[1:] + "/events"
	streams := map[int]eventStream{
		0: s.listen(bearer(ana), path),
		2: s.listen(bearer(ana), path+"?after=2"),
		3: s.listen(resuming, path+"?after=1"), // as a browser reconnects: the same URL, and the header
		4: s.listen(bearer(ana), path+"?after=4"),
	}
	s.say(ana, ask("Again"))
	log := s.log("shop", chat)
	for after, stream := range streams {
		want(t, "type", stream.Header.Get("Content-Type"), "text/event-stream")
		for i, event := range log[after:] {
			want(t, "event", stream.next(), serverSentEvent{id: strconv.Itoa(after + i + 1), data: event})
		}
	}
	resuming.Set("Last-Event-ID", "soon")
	want(t, "status", s.listen(resuming, path).StatusCode, 400)
}
