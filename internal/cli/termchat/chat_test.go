package termchat

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A peer is the server's end of one socket.
type peer struct {
	*websocket.Conn
	t *testing.T
}

func (p peer) send(frames ...string) {
	for _, text := range frames {
		if err := p.Write(p.t.Context(), websocket.MessageText, []byte(text)); err != nil {
			p.t.Error(err)
		}
	}
}

func (p peer) read() (r request) {
	if err := wsjson.Read(p.t.Context(), p.Conn, &r); err != nil {
		p.t.Error(err)
	}
	return r
}

const metadata = `{"type":"metadata","metadata":{"state":"awaiting_input","seq":2}}`

func sends(frames ...string) func(peer) { return func(p peer) { p.send(frames...) } }

func markdown(text string) string {
	return fmt.Sprintf(`{"type":"chunk","turnId":"t","chunk":%s}`, jsonx.Must(text))
}

func snapshot(items ...string) string {
	for i, item := range items {
		items[i] = fmt.Sprintf(`{"mid":"t-%d","item":%s}`, i, item)
	}
	turn := `{"messages":[` + strings.Join(items, ",") + `]}`
	return fmt.Sprintf(`{"type":"chunk","turnId":"t","ui_engine":true,"chunk":%s}`, jsonx.Must(turn))
}

// serve answers each socket with the next script, and gives the requests so far.
func serve(t *testing.T, scripts ...func(peer)) (url string, requests func() []request) {
	var mu sync.Mutex
	var seen []request
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		p := peer{conn, t}
		first := p.read()
		mu.Lock()
		seen = append(seen, first)
		script := scripts[len(seen)-1]
		mu.Unlock()
		script(p)
		conn.Close(websocket.StatusNormalClosure, "")
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []request {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

func run(t *testing.T, o Options, input string) (string, error) {
	var out, notes bytes.Buffer
	o.Agent = "demo"
	o.In = strings.NewReader(input)
	o.Out = &out
	o.Notes = &notes
	err := Run(t.Context(), o)
	return out.String(), err
}

func TestChoicesAndFormsThroughAPipe(t *testing.T) {
	const (
		card = `{"type":"cardV2","payload":{"title":"Tent\u001b[2J\u009b","description":{"text":"Two **people**"},
			"buttons":[{"name":"See","request":{"type":"open_url","payload":{"url":"https://a.example"}}}]}}`
		choice = `{"type":"choice","payload":{"buttons":[
			{"name":"Buy","request":{"type":"text","payload":{"message":"Buy the tent"}}}]}}`
		form = `{"type":"form","payload":{"title":"Order","fields":[{"id":"n","type":"number","label":"Count","required":true},
			{"id":"c","type":"select","label":"Colour","options":[{"value":"r","label":"Red"},{"value":"g","label":"Green"}]},
			{"id":"note","type":"text","label":"Note"}]}}`
	)
	url, requests := serve(t,
		sends(snapshot(`{"type":"text","payload":{"message":"Overwritten"}}`), snapshot(card, choice), metadata),
		sends(snapshot(form), metadata),
		sends(markdown("Thank "), markdown("you."), metadata))
	out, err := run(t, Options{URL: url}, "tents\r\n1\n2\n3\n2\n\n")
	const want = "┌ Tent[2J\n│ Two **people**\n│ [1] See  https://a.example\n└\n\n[2] Buy\n" +
		"┌ Order\n│ · Count\n│ · Colour (optional)\n│ · Note (optional)\n└\nThank you.\n"
	if err != nil || out != want {
		t.Fatalf("printed %q, %v", out, err)
	}
	sent := requests()
	oneSession := sent[1].ConvoID == sent[0].ConvoID && len(sent[0].ConvoID) >= 16
	if sent[0].Prompt != "tents" || sent[1].Prompt != "Buy the tent" || !oneSession {
		t.Errorf("sent %+v", sent)
	}
	if got := string(jsonx.Must(sent[2].Form)); got != `{"mid":"t-0","values":{"c":"g","n":3}}` {
		t.Errorf("submitted %s", got)
	}
}

func TestRetriesKeepTheMidAndPrintTheReplyOnce(t *testing.T) {
	url, requests := serve(t,
		sends(markdown("Hel"), `{"type":"error","error":{"code":"RESTARTING","message":"restarting"}}`),
		func(p peer) { _ = p.CloseNow() },
		sends(markdown("Hel"), markdown("lo"), metadata))
	if out, err := run(t, Options{URL: url, Message: "hi"}, ""); out != "Hello\n" || err != nil {
		t.Fatalf("printed %q, %v", out, err)
	}
	sent := requests()
	if sent[0].Action.MID == "" || sent[1].Action != sent[0].Action || sent[2].Action != sent[0].Action {
		t.Errorf("sent %+v", sent)
	}
}

func TestInterruptCancelsAndKeepsWhatWasSaid(t *testing.T) {
	interrupts := make(chan os.Signal)
	url, _ := serve(t, func(p peer) {
		p.send(markdown("So far"))
		interrupts <- os.Interrupt
		if r := p.read(); !strings.HasPrefix(r.Prompt, "@cancel:") {
			t.Errorf("sent %+v", r)
		}
		p.send(metadata)
	})
	out, err := run(t, Options{URL: url, Message: "hi", Interrupts: interrupts}, "")
	if out != "So far\n" || !errors.Is(err, ErrInterrupted) {
		t.Errorf("printed %q, %v", out, err)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	const refusal = "{\"type\":\"error\",\n\"error\":{\"code\":\"NOT_FOUND\",\"message\":\"no agent\u009b\"}}"
	url, _ := serve(t, sends(refusal))
	out, err := run(t, Options{URL: url, Message: "hi", JSON: true}, "")
	if !fault.Is(err, fault.NotFound) || !strings.Contains(err.Error(), "no agent (NOT_FOUND); check --agent") {
		t.Errorf("error = %v", err)
	}
	if out != `{"type":"error","error":{"code":"NOT_FOUND","message":"no agent\u009b"}}`+"\n" {
		t.Errorf("printed %q", out)
	}

	other := httptest.NewServer(http.NotFoundHandler())
	_, err = run(t, Options{URL: other.URL, Message: "hi"}, "")
	if err == nil || !strings.Contains(err.Error(), "answered 404") {
		t.Errorf("another service: %v", err)
	}
	other.Close()
	_, err = run(t, Options{URL: other.URL, Message: "hi"}, "")
	if err == nil || !strings.Contains(err.Error(), "turnway serve") {
		t.Errorf("no server: %v", err)
	}
}

func TestWatchResumesAfterTheLastEvent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		var sub subscription
		if wsjson.Read(r.Context(), conn, &sub) == nil {
			event := fmt.Appendf(nil, `{"type":"event","event":{"seq":%d}}`, sub.After+1)
			_ = conn.Write(r.Context(), websocket.MessageText, event)
		}
		conn.Close(websocket.StatusServiceRestart, "")
	}))
	defer server.Close()
	s, err := newServer(server.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	events := make(chan frame)
	go s.watch(t.Context(), subscription{After: 4}, events)
	first := <-events
	second := <-events
	if first.Event.Seq != 5 || second.Event.Seq != 6 {
		t.Errorf("got events %d and %d", first.Event.Seq, second.Event.Seq)
	}
}
