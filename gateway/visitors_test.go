package gateway_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// The addresses of a visitor who takes all that they can, and of one who must still be served.
const (
	noisy = "203.0.113.1"
	other = "203.0.113.2"
)

// A proxiedNode believes X-Forwarded-For, so that a test can come from any address.
type proxiedNode struct {
	*gt.Node
	t     *testing.T
	model *modeltest.Server
}

func startBehindProxy(t *testing.T, limits, agent gt.Object) proxiedNode {
	s := setup(t, gt.Object{"trustedProxies": []string{"127.0.0.1"}, "limits": limits}, agent)
	return proxiedNode{Node: gt.Start(t, s), t: t, model: s.Model}
}

func (n proxiedNode) dial(address, path string, request gt.Object) *gt.Socket {
	n.t.Helper()
	s, _, err := n.TryDial(n.t, path, http.Header{"X-Forwarded-For": {address}})
	if err != nil {
		n.t.Fatal(err)
	}
	s.Send(request)
	return s
}

func (n proxiedNode) interact(address string, request gt.Object) gt.Exchange {
	return n.dial(address, "/interact", request).Drain()
}

// untilRefused sends each request in a new conversation, and returns how many were answered.
func (n proxiedNode) untilRefused(address string, request gt.Object) (answered int, refusal gt.Exchange) {
	for ; answered < 100; answered++ {
		refusal = n.interact(address, message(address+strconv.Itoa(answered), request))
		if refusal.Code != 1000 {
			break
		}
	}
	return answered, refusal
}

func prompt(bytes int) gt.Object { return gt.Object{"prompt": strings.Repeat("word ", bytes/5)} }

var blank = gt.Object{"prompt": ""}

func subscribe(convo string) gt.Object {
	return gt.Object{"type": "subscribe", "agentId": "support", "sessionId": message(convo)["convoId"], "after": 0}
}

func TestNewConversationsDoNotEscapeAnAddressesBytes(t *testing.T) {
	for _, setting := range []string{"addressBytesPerMinute", "addressBytesPerDay"} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			n := startBehindProxy(t, gt.Object{setting: 350_000}, nil)
			answered, refusal := n.untilRefused(noisy, prompt(100_000))
			wantRefusal(t, refusal, "RATE_LIMITED", "limits."+setting)
			if stored := len(n.Must(t, ana, "GET /support/sessions", nil).List("data")); answered < 3 || stored != answered {
				t.Errorf("%d messages were answered and %d stored", answered, stored)
			}
			wantAnswer(t, n.interact(other, message("b", prompt(100_000))))
			wantAnswer(t, n.Interact(t, ana, message("c", prompt(500_000))))
		})
	}
}

func TestOneAddressCannotSpendAnAgentsDay(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, nil, gt.Object{"dailyTokens": 2_000_000})
	n.model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Text("Hi.").Usage(250_000, 10) })
	answered, refusal := n.untilRefused(noisy, nil)
	wantRefusal(t, refusal, "RATE_LIMITED", "limits.addressTokensPercent")
	if answered != 4 {
		t.Errorf("%d turns were answered, want 4", answered)
	}
	wantAnswer(t, n.interact(other, message("b")))
	wantAnswer(t, n.Interact(t, ana, message("c")))
}

func TestAFlowsTimersCountAgainstTheVisitorsAddress(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, nil, gt.Object{"dailyTokens": 300_000, "nodes": []gt.Object{
		{"id": "start", "type": "start", "childrenNodes": []gt.Object{{"nodeId": "wait"}}},
		{"id": "wait", "type": "wait", "timeout": "1s", "childrenNodes": []gt.Object{{"nodeId": "answer", "condition": "timeout"}}},
		{"id": "answer"},
	}})
	n.model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Text("Hi.").Usage(10_000, 1) })
	const chats = 30
	for i := range chats {
		n.interact(noisy, message(strconv.Itoa(i), prompt(40_000)))
	}
	awaitMetric(t, n.Node, `turnway_refusals_total{limit="limits.addressTokensPercent"}`, chats-13, chats)
	if asked := len(n.model.Requests()); asked > 13 {
		t.Errorf("the model was asked %d times, for a share that covers 12", asked)
	}
}

func TestAQueuedMessageCountsAgainstItsAddress(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"concurrentTurns": 4}, nil)
	first := modeltest.NewGate()
	second := modeltest.NewGate()
	n.model.Script(modeltest.Wait(first).Text("One."), modeltest.Wait(second).Text("Two."))
	n.dial(noisy, "/interact", message("a"))
	first.AwaitReached(t)
	n.dial(noisy, "/interact", message("a")).Until("sync_chat_history")
	first.Release()
	second.AwaitReached(t)
	wantRefusal(t, n.interact(noisy, message("b")), "RATE_LIMITED", "limits.addressConcurrentPercent")
	second.Release()
}

func TestABurstOfLargeTurnsOverspendsByUnderATenth(t *testing.T) {
	t.Parallel()
	const budget = 200_000
	n := startBehindProxy(t, nil, gt.Object{"dailyTokens": budget})
	var spent atomic.Int64
	n.model.Handle(func(r modeltest.Request) modeltest.Reply {
		tokens := r.Tokens() // a third more than Turnway's estimate
		spent.Add(int64(tokens))
		return modeltest.Text("Hi.").Usage(tokens-1, 1)
	})

	var turns sync.WaitGroup
	for i := range 150 {
		s := n.Dial(t, "/interact", ana)
		turns.Go(func() {
			s.Send(message(strconv.Itoa(i), prompt(30_000)))
			if x := s.Drain(); x.Code != 1000 && x.ErrorCode() != "RATE_LIMITED" {
				t.Errorf("closed with %d after %.200v", x.Code, x.Frames)
			}
		})
	}
	turns.Wait()
	if spent.Load() < budget*8/10 || spent.Load() >= budget*11/10 {
		t.Errorf("%d tokens were spent of %d", spent.Load(), budget)
	}
}

func TestAbandonedTurnsLeaveSlotsForOthersAndForKeys(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"concurrentTurns": 20}, nil)
	n.model.Handle(func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.LastMessage().Text, "hang") {
			return modeltest.Text("").Hang()
		}
		return modeltest.Text("Hi.")
	})
	abandon := func(address string) (held int, refusal gt.Exchange) {
		for ; ; held++ {
			s := n.dial(address, "/interact", message(address+strconv.Itoa(held), gt.Object{"prompt": "hang"}))
			if first, _ := s.Next(); first.Type() == "error" {
				return held, s.Drain()
			}
			_ = s.CloseNow()
		}
	}

	held, refusal := abandon(noisy)
	wantRefusal(t, refusal, "RATE_LIMITED", "limits.addressConcurrentPercent")
	if held != 5 {
		t.Errorf("one address holds %d slots, want 5", held)
	}
	wantAnswer(t, n.interact(other, message("b")))

	for i := range 3 {
		_, refusal = abandon(fmt.Sprintf("198.51.100.%d", i))
	}
	wantRefusal(t, refusal, "BUSY", "limits.concurrentTurns")
	wantAnswer(t, n.Interact(t, ana, message("c")))
}

func TestAFullNodeIsBusyEvenIfItsTurnsHaveReservedEveryToken(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"concurrentTurns": 1, "agentTokensPerDay": 450}, nil)
	n.model.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Text("").Hang() })
	running := n.dial(noisy, "/interact", message("a"))
	if first, _ := running.Next(); first.Type() == "error" {
		t.Fatalf("the first message was refused: %v", first)
	}

	wantRefusal(t, n.interact(other, message("b")), "BUSY", "limits.concurrentTurns")
}

func TestEveryWayToReadHistoryIsMetered(t *testing.T) {
	const setting = "limits.addressHistoryBytesPerMinute"
	for name, read := range map[string]func(proxiedNode, string) gt.JSON{
		"a blank prompt": func(n proxiedNode, address string) gt.JSON {
			return n.interact(address, message("a", blank)).Last("error")
		},
		"a repeated message": func(n proxiedNode, address string) gt.JSON {
			return n.interact(address, message("a", withMID("large"))).Last("error")
		},
		"a new message": func(n proxiedNode, address string) gt.JSON {
			return n.interact(address, message("a")).Last("error")
		},
		"a subscription": func(n proxiedNode, address string) gt.JSON {
			s := n.dial(address, "/watch", subscribe("a"))
			for {
				frame, open := s.Next()
				if !open || frame.Type() == "error" || frame.Text("event.type") == "agent_message" {
					return s.Last("error")
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startBehindProxy(t, gt.Object{"addressHistoryBytesPerMinute": 1_000_000}, nil)
			wantAnswer(t, n.interact(noisy, message("a", prompt(200_000), withMID("large"))))
			reads := 0
			refusal := read(n, noisy)
			for ; refusal == "" && reads < 20; reads++ {
				refusal = read(n, noisy)
			}
			if reads == 0 || refusal.Text("error.code") != "RATE_LIMITED" || refusal.Text("error.details.limit") != setting {
				t.Errorf("after %d reads: %.300s", reads, refusal)
			}
			for range 2 {
				wantAnswer(t, n.interact(noisy, message("colleague")))
			}
		})
	}
}

func TestLargeLiveEventsAreMeteredToo(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"addressHistoryBytesPerMinute": 1_000_000}, nil)
	wantAnswer(t, n.interact(noisy, message("a")))
	var watchers []*gt.Socket
	for range 8 {
		s := n.dial(noisy, "/watch", subscribe("a"))
		s.Until("agent_message")
		watchers = append(watchers, s)
	}

	wantAnswer(t, n.interact(noisy, message("a", prompt(300_000))))
	served := 0
	for _, s := range watchers {
		if frame, _ := s.Next(); frame.Text("error.code") != "RATE_LIMITED" {
			served++
		}
	}
	if served == 0 || served > 3 {
		t.Errorf("%d watchers got the message, of which the visitor's limit covers 2", served)
	}
}

func TestSocketsThatNeverReadHoldBoundedMemory(t *testing.T) {
	const addressBytes = 8 << 20
	limits := gt.Object{"addressUnsentBytes": addressBytes, "addressHistoryBytesPerMinute": 0, "socketsPerAddress": 0}
	for path, request := range map[string]gt.Object{"/interact": message("a", blank), "/watch": subscribe("a")} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			n := startBehindProxy(t, limits, nil)
			for range 6 {
				wantAnswer(t, n.interact(noisy, message("a", prompt(1_000_000))))
			}
			for range 12 {
				n.dial(noisy, path, request)
			}
			awaitMetric(t, n.Node, "turnway_sockets_unsent_bytes", addressBytes/2, addressBytes)

			// The same chat can be read from another address, and others chat at this one.
			if turns := n.interact(other, message("a", blank)).Metadata().List("turns"); len(turns) == 0 {
				t.Error("another address got no history")
			}
			wantAnswer(t, n.interact(noisy, message("colleague")))
			awaitMetric(t, n.Node, "turnway_sockets_unsent_bytes", 0, addressBytes)
		})
	}
}

func TestReadersWhoWaitForRoomGetEveryEvent(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"unsentBytes": 1 << 20}, nil)
	const messages = 4
	for range messages {
		wantAnswer(t, n.Interact(t, ana, message("a", prompt(300_000))))
	}

	var readers sync.WaitGroup
	for range 6 {
		s := n.Dial(t, "/watch", ana)
		readers.Go(func() {
			s.Send(subscribe("a"))
			s.Next()
			for seq := 1; seq <= 1+3*messages; seq++ {
				if frame, _ := s.Next(); frame.Int("event.seq") != seq {
					t.Errorf("got %.100s, want event %d", frame, seq)
					return
				}
			}
		})
	}
	readers.Wait()
	awaitMetric(t, n.Node, "turnway_sockets_unsent_bytes", 0, 0)
}

func TestUploadsAndDownloadsCountAgainstTheirAddress(t *testing.T) {
	t.Parallel()
	n := startBehindProxy(t, gt.Object{"addressUploadBytesPerDay": 500_000, "addressHistoryBytesPerMinute": 500_000}, nil)
	content := strings.Repeat("a", 200_000)
	fetch := func(address, method, url, convo, body string) gt.Response {
		header := http.Header{"X-Forwarded-For": {address}, "Turnway-Convo-Id": {"a-long-conversation-" + convo}}
		response, err := gt.Fetch(method, url, header, body)
		if err != nil {
			t.Fatal(err)
		}
		return response
	}
	upload := func(address, convo string) gt.Response {
		wantAnswer(t, n.interact(address, message(convo)))
		return fetch(address, http.MethodPost, n.URL+"/uploads?agentId=support&name=a.txt", convo, content)
	}
	wantLimited := func(r gt.Response, setting string) {
		t.Helper()
		if r.Status != http.StatusTooManyRequests || r.Body.Text("error.details.limit") != setting || r.Header.Get("Retry-After") == "" {
			t.Errorf("got %d %.200s, want a refusal by %s", r.Status, r.Body, setting)
		}
	}

	upload(noisy, "a")
	url := upload(noisy, "b").Body.Text("url")
	wantLimited(upload(noisy, "c"), "limits.addressUploadBytesPerDay")
	if r := upload(other, "d"); r.Status != http.StatusCreated {
		t.Errorf("another address got %d %s", r.Status, r.Body)
	}

	for range 5 {
		fetch(noisy, http.MethodHead, url, "", "")
	}
	for range 3 {
		fetch(noisy, http.MethodGet, url, "", "")
	}
	wantLimited(fetch(noisy, http.MethodGet, url, "", ""), "limits.addressHistoryBytesPerMinute")
	wantAnswer(t, n.interact(noisy, message("a")))
	if r := fetch(other, http.MethodGet, url, "", ""); string(r.Body) != content {
		t.Errorf("another address got %d, with %d bytes", r.Status, len(r.Body))
	}
	awaitMetric(t, n.Node, "turnway_sockets_unsent_bytes", 0, 0)
}
