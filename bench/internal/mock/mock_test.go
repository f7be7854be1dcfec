package mock

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestRepliesHaveTheStatedSize(t *testing.T) {
	for _, size := range []int{200, 2000, 20_000} {
		r := Tokens(size)
		if len(r.output) != size || len(r.Pieces) != size/tokenBytes {
			t.Errorf("Tokens(%d) has %d bytes in %d pieces", size, len(r.output), len(r.Pieces))
		}
		if !regexp.MustCompile(`"content":":\\"\w`).Match(r.Pieces[r.FirstVisible]) {
			t.Errorf("the text does not begin in %s", r.Pieces[r.FirstVisible])
		}
	}
}

func TestLastMark(t *testing.T) {
	if got, ok := LastMark([]byte(Marked(12, 64).output)); !ok || got != 11 {
		t.Errorf("LastMark = %d, %t; want 11", got, ok)
	}
	for _, frame := range []string{"", "no such word", "Mark001", "Markdown text"} {
		if got, ok := LastMark([]byte(frame)); ok {
			t.Errorf("LastMark(%q) = %d", frame, got)
		}
	}
}

func TestServerPlaysTheLastNamedScriptOnce(t *testing.T) {
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	script := &Script{Pieces: [][]byte{[]byte("a"), []byte("b")}}
	body := s.Add(&Script{Pieces: [][]byte{[]byte("older")}}) + " then " + s.Add(script) + " and more"
	ask := func() (int, string) {
		response, err := http.Post("http://"+s.Addr().String(), "text/plain", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
	if status, answer := ask(); status != http.StatusOK || answer != "ab" || script.Sent(1) == 0 {
		t.Errorf("got %d %q, sent at %s", status, answer, script.Sent(1))
	}
	if status, _ := ask(); status != http.StatusBadRequest {
		t.Errorf("a second request got %d", status)
	}
}
