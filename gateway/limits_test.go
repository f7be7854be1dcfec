package gateway_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestAVisitorOverTheirRateIsRefusedButMayRepeatAMessage(t *testing.T) {
	n, mock := startLimited(t, gt.Object{"visitorTurnsPerMinute": 1})
	wantAnswer(t, n.Interact(t, "", message("a", withMID("first"))))
	wantRefusal(t, n.Interact(t, "", message("a", withMID("second"))), "RATE_LIMITED", "limits.visitorTurnsPerMinute")
	wantAnswer(t, n.Interact(t, "", message("a", withMID("first"))))
	wantAnswer(t, n.Interact(t, "", message("b")))
	for range 2 {
		wantAnswer(t, n.Interact(t, ana, message("a")))
	}
	if asked := len(mock.Requests()); asked != 4 {
		t.Errorf("the model was asked %d times, want 4", asked)
	}
	awaitMetric(t, n, `turnway_refusals_total{limit="limits.visitorTurnsPerMinute"}`, 1, 1)
}

func TestAKeysRateHoldsAtEveryEntrance(t *testing.T) {
	n, _ := startLimited(t, gt.Object{"keyTurnsPerMinute": 1})
	wantAnswer(t, n.Interact(t, ana, message("a")))
	wantRefusal(t, n.Interact(t, ana, message("b", gt.Object{"disableRecordHistory": true})), "RATE_LIMITED", "limits.keyTurnsPerMinute")
	again := gt.Object{"type": "user_message", "data": gt.Object{"text": "Again"}}
	r := n.API(t, ana, "POST /support/sessions/a-long-conversation-a/events", again)
	if r.Status != http.StatusTooManyRequests || r.Header.Get("Retry-After") == "" {
		t.Errorf("got %d %v %s", r.Status, r.Header, r.Body)
	}
	wantAnswer(t, n.Interact(t, gt.KeyOf("bo"), message("c")))
}

func TestForwardedAddressesCountOnlyFromTrustedProxies(t *testing.T) {
	for name, proxies := range map[string][]string{"trusted": {"127.0.0.0/8"}, "untrusted": {"10.0.0.1"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := gt.Start(t, setup(t, gt.Object{"trustedProxies": proxies, "limits": gt.Object{"addressTurnsPerMinute": 1}}, nil))
			from := func(forwarded, convo string) gt.Exchange {
				s, _, err := n.TryDial(t, "/interact", http.Header{"X-Forwarded-For": {forwarded}})
				if err != nil {
					t.Fatal(err)
				}
				s.Send(message(convo))
				return s.Drain()
			}
			wantAnswer(t, from("203.0.113.1", "a"))
			wantRefusal(t, from("198.51.100.7, 203.0.113.1", "b"), "RATE_LIMITED", "limits.addressTurnsPerMinute")
			if other := from("203.0.113.2", "c"); name == "trusted" {
				wantAnswer(t, other)
			} else {
				wantRefusal(t, other, "RATE_LIMITED", "limits.addressTurnsPerMinute")
			}
		})
	}
}

func TestTwiceTheCapacityIsShedAndNothingOfItIsStored(t *testing.T) {
	const capacity = 20
	n, mock := startLimited(t, gt.Object{"concurrentTurns": capacity})
	gate := modeltest.NewGate()
	mock.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Wait(gate).Text("Done.") })
	var sockets, running []*gt.Socket
	for i := range 2 * capacity {
		sockets = append(sockets, n.Dial(t, "/interact", ana, message(strconv.Itoa(i))))
	}
	for _, s := range sockets {
		if first, _ := s.Next(); first.Type() == "error" {
			wantRefusal(t, s.Drain(), "BUSY", "limits.concurrentTurns")
		} else {
			running = append(running, s)
		}
	}
	if stored := len(n.Must(t, ana, "GET /support/sessions", nil).List("data")); len(running) != capacity || stored != capacity {
		t.Fatalf("%d turns run and %d sessions are stored, want %d", len(running), stored, capacity)
	}
	n.Must(t, ana, "POST /support/sessions", gt.Object{"sessionId": "rest"})
	greeting := gt.Object{"type": "user_message", "data": gt.Object{"text": "Hi"}}
	if r := n.API(t, ana, "POST /support/sessions/rest/events", greeting); r.Status != http.StatusServiceUnavailable {
		t.Errorf("REST got %d %s", r.Status, r.Body)
	}
	gate.Release()
	for _, s := range running {
		wantAnswer(t, s.Drain())
	}
	wantAnswer(t, n.Interact(t, ana, message("later")))
	awaitMetric(t, n, "turnway_turns_running", 0, 0)
}

func TestSocketsPastTheLimitAreToldWhy(t *testing.T) {
	n, _ := startLimited(t, gt.Object{"sockets": 1})
	first := n.Watch(t, ana, "support", "")
	wantRefusal(t, n.Interact(t, ana, message("a")), "BUSY", "limits.sockets")
	awaitMetric(t, n, `turnway_refusals_total{limit="limits.sockets"}`, 1, 1)
	_ = first.CloseNow()
	awaitMetric(t, n, "turnway_sockets_open", 0, 0)
	for range 3 {
		wantAnswer(t, n.Interact(t, ana, message("a")))
	}
}

func TestAFullAddressStillTakesUsers(t *testing.T) {
	n, _ := startLimited(t, gt.Object{"socketsPerAddress": 1})
	browser := n.Dial(t, "/watch", "", gt.Object{"type": "subscribe", "agentId": "support", "token": ana})
	browser.Until("subscribed")
	visitor := n.Dial(t, "/watch", "", gt.Object{"type": "ping"})
	visitor.Until("pong")

	wantRefusal(t, n.Interact(t, "", message("a")), "RATE_LIMITED", "limits.socketsPerAddress")
	wantRefusal(t, n.Dial(t, "/watch", "").Drain(), "RATE_LIMITED", "limits.socketsPerAddress")
	wantAnswer(t, n.Interact(t, ana, message("b")))
	wantAnswer(t, n.Interact(t, "", message("c", gt.Object{"token": ana})))
	// The user whose key came in the first frame is not counted as refused.
	awaitMetric(t, n, `turnway_refusals_total{limit="limits.socketsPerAddress"}`, 2, 2)

	_ = visitor.CloseNow()
	testenv.Eventually(t, "the address to have room", func() bool {
		return n.Interact(t, "", message("a")).Code == 1000
	})
}

func TestABudgetOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := setup(t, nil, gt.Object{"dailyTokens": 100})
	s.Database = testenv.SQLitePath(t)
	s.Model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Text("Hi.").Usage(40, 20) })
	n := gt.Start(t, s)
	wantAnswer(t, n.Interact(t, "", message("a")))
	wantAnswer(t, n.Interact(t, "", message("b")))
	wantRefusal(t, n.Interact(t, ana, message("c", gt.Object{"agentData": gt.Object{"dailyTokens": 9999}})), "RATE_LIMITED", "dailyTokens")
	if err := n.Gateway.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, gt.Start(t, s).Interact(t, "", message("d")), "RATE_LIMITED", "dailyTokens")
}

func TestCancelledRepliesCountTowardsTheBudget(t *testing.T) {
	n, mock := startLimited(t, gt.Object{"agentTokensPerDay": 100})
	mock.Script(modeltest.Text(strings.Repeat("word ", 100) + "end").Hang())
	s := n.Dial(t, "/interact", "", message("a"))
	for !strings.Contains(s.Reply(), strings.Repeat("word ", 99)) {
		s.Until("chunk")
	}
	s.Send(gt.Object{"prompt": "@cancel"})
	s.Drain()
	wantRefusal(t, n.Interact(t, "", message("b")), "RATE_LIMITED", "limits.agentTokensPerDay")
}

func TestAQueuedMessageFailsOnceTheBudgetIsSpent(t *testing.T) {
	n, mock := startLimited(t, gt.Object{"agentTokensPerDay": 10})
	gate := modeltest.NewGate()
	mock.Script(modeltest.Wait(gate).Text("Hi."))
	first := n.Dial(t, "/interact", "", message("a"))
	gate.AwaitReached(t)
	second := n.Dial(t, "/interact", "", message("a"))
	second.Next()
	gate.Release()
	wantAnswer(t, first.Drain())
	if x := second.Drain(); x.ErrorCode() != "RATE_LIMITED" || len(mock.Requests()) != 1 {
		t.Errorf("after %d model requests: %v", len(mock.Requests()), x.Frames)
	}
}

func TestOversizedRequestsNameTheirLimit(t *testing.T) {
	n, _ := startLimited(t, gt.Object{"requestBytes": 4096})
	deep := gt.JSON(`{"inputs":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`)
	large := gt.Object{"prompt": strings.Repeat("a", 8<<20)}
	for _, c := range []struct {
		body          any
		status, close int
		setting       string
	}{{deep, 400, 1008, "limits.requestDepth"}, {large, 413, 1009, "limits.requestBytes"}} {
		r := n.API(t, ana, "POST /support/sessions", c.body)
		if r.Status != c.status || !strings.Contains(r.Body.Text("error.message"), c.setting) {
			t.Errorf("REST past %s: %d %s", c.setting, r.Status, r.Body)
		}
		if x := n.Interact(t, ana, c.body); x.Code != c.close || !strings.Contains(x.Last("error").Text("error.message"), c.setting) {
			t.Errorf("a socket past %s: %d %v", c.setting, x.Code, x.Frames)
		}
	}
	wantAnswer(t, n.Interact(t, ana, message("a")))
}

// announce starts a request from an address, and sends only the start of its body.
func announce(t *testing.T, n *gt.Node, address, path string, size int) net.Conn {
	conn, err := net.Dial("tcp", n.Gateway.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	const format = "POST %s HTTP/1.1\r\nHost: turnway\r\nX-Forwarded-For: %s\r\nContent-Length: %d\r\n\r\n%s"
	fmt.Fprintf(conn, format, path, address, size, strings.Repeat(" ", 100<<10))
	return conn
}

func statusLine(conn net.Conn) string {
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return line
}

func TestUnfinishedBodiesFillOnlyTheirAddressesRoom(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"requestBytes": 0}, nil)
	if status := statusLine(announce(t, n.Node, noisy, "/mcp", 1<<62)); !strings.Contains(status, "413") {
		t.Errorf("an endless body got %q", status)
	}

	statuses := make(chan string, 22)
	var stalled []net.Conn
	for range cap(statuses) {
		conn := announce(t, n.Node, noisy, "/channels/none", 4<<20)
		stalled = append(stalled, conn)
		go func() { statuses <- statusLine(conn) }()
	}
	if status := <-statuses; !strings.Contains(status, "503") {
		t.Errorf("a body past its address's room got %q", status)
	}
	if status := statusLine(announce(t, n.Node, other, "/channels/none", 100<<10)); !strings.Contains(status, " 40") {
		t.Errorf("another address got %q", status)
	}
	withKey := http.Header{"X-Forwarded-For": {noisy}, "Authorization": {"Bearer " + ana}}
	r, err := gt.Fetch(http.MethodPost, n.URL+rest.Prefix+"/support/sessions", withKey, "{}"+strings.Repeat(" ", 4<<20))
	if err != nil || r.Status != http.StatusCreated {
		t.Errorf("a user at the full address got %d, %v", r.Status, err)
	}

	for _, conn := range stalled {
		_ = conn.Close()
	}
	if status := statusLine(announce(t, n.Node, noisy, "/channels/none", 100<<10)); !strings.Contains(status, " 40") {
		t.Errorf("once its room was free, the address got %q", status)
	}
}

func TestAChunkedBodyIsReadWithinItsLimit(t *testing.T) {
	n, _ := startLimited(t, gt.Object{"requestBytes": 200 << 10})
	statuses := map[int]int{0: http.StatusCreated, 100 << 10: http.StatusCreated, 200 << 10: http.StatusRequestEntityTooLarge}
	for padding, want := range statuses {
		body := io.MultiReader(strings.NewReader("{}" + strings.Repeat(" ", padding))) // of unknown length
		request, _ := http.NewRequest(http.MethodPost, n.URL+rest.Prefix+"/support/sessions", body)
		request.Header.Set("Authorization", "Bearer "+ana)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%d bytes of padding got %d, want %d", padding, response.StatusCode, want)
		}
	}
}
