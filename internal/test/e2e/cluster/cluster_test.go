//go:build unix

// Package cluster tests several nodes on one PostgreSQL and one Redis.
package cluster

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(16)
	m.Run()
}

func TestCluster(t *testing.T) {
	postgres := testenv.StartPostgres(t)
	binary := gt.Build(t)
	for _, scenario := range []func(*testing.T, *cluster){
		// Those that wait out a lease or a timeout.
		turnIsGivenUpAfterThreeAttempts,
		deadNodesTurnIsFinished,
		frozenNodeWritesNothing,
		historySurvivesKill,
		appendedTextSurvivesItsNode,
		logEndsAtCall,
		writeOutlastsLease,
		killedWriteIsUnknown,
		killedRunIsNotSentAgain,
		killedRunIsRetriedIfThatIsSafe,
		killedDecisionIsNotSentAgain,
		timerSurvivesItsNode,
		stoppingNodeHandsOver,
		redisLinkIsCut,
		redisRestarts,
		databaseIsDown,
		foreignNodeIsRefused,
		databaseFailsOver,
		readinessWaitsForNoReader,
		lostErasureReachesWatchers,
		// The rest.
		turnIsWatchedOnAnotherNode,
		reconnectsGiveEachReplyOnce,
		oneMidOnThreeNodes,
		completionIsRetriedOnAnotherNode,
		stalledViewerDelaysNobody,
		cancelFromAnotherNode,
		busyQueues,
		busyInterrupts,
		busyRejects,
		takeoverFromAnotherNode,
		twentyConfirms,
		confirmRacesReject,
		remoteThreadGoesOnAcrossNodes,
		manySubscriptions,
		watchResumes,
		watchPatches,
		agentWideWatch,
		agentWideWatchUnderLoad,
		watchRefusals,
		erasureEndsWatchers,
		turnsPassThroughPgBouncer,
		rejectedWriteIsNoOutage,
	} {
		name := runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) {
			t.Parallel()
			scenario(t, newCluster(t, binary, postgres.NewDatabase(t)))
		})
	}
}

// ana owns every agent, and bo is a viewer of "support".
var ana, bo = gt.KeyOf("ana"), gt.KeyOf("bo")

type object = gt.Object

// A cluster is what a scenario's nodes share. A node starts with Setup as it then is.
type cluster struct {
	gt.Setup
	t      *testing.T
	binary string
	redis  *testenv.Redis
	shop   *shop
}

func newCluster(t *testing.T, binary, database string) *cluster {
	c := &cluster{t: t, binary: binary, redis: testenv.StartRedis(t), shop: startShop(t)}
	anyObject := object{"type": "object"}
	c.Setup = gt.Setup{Database: database, Redis: c.redis.URL(), Model: modeltest.Start(t), Config: object{
		"keys": []object{gt.User("ana"), gt.User("bo")},
		"agents": []object{
			{"id": "support", "owner": "ana", "uiEngine": true, "sharing": object{"viewers": []string{"bo"}}, "tools": []object{
				{"name": "lookup", "type": "function", "url": c.shop.url + "/lookup", "parameters": anyObject, "timeout": "5m"},
				{"name": "refund", "type": "action", "url": c.shop.url + "/refund", "parameters": anyObject, "timeout": "5m"},
			}},
			{"id": "interrupts", "owner": "ana", "uiEngine": true, "whenBusy": "interrupt"},
			{"id": "rejects", "owner": "ana", "uiEngine": true, "whenBusy": "reject"},
			{"id": "reminds", "owner": "ana", "nodes": []object{
				{"id": "start", "type": "start", "childrenNodes": []object{{"nodeId": "wait"}}},
				{
					"id":            "wait",
					"type":          "wait",
					"message":       "Take your time.",
					"timeout":       "5s",
					"childrenNodes": []object{{"nodeId": "end", "condition": "timeout"}},
				},
				{"id": "end", "type": "end", "message": "Time is up."},
			}},
		},
	}}
	return c
}

// node runs in this process, under the race detector if the test is.
func (c *cluster) node() *gt.Node { return gt.Start(c.t, c.Setup) }

// process runs the real binary, which can be killed and frozen.
func (c *cluster) process() *gt.Process { return gt.StartProcess(c.t, c.binary, c.Setup) }

// shortLeaseProcess is a process for a scenario that kills or freezes it, and then waits for its lease to run out.
func (c *cluster) shortLeaseProcess() *gt.Process {
	return gt.StartProcess(c.t, c.binary, c.Setup, gt.Lease(3*time.Second))
}

// hold scripts a reply that stops after its first words, until the gate is released.
func (c *cluster) hold() *modeltest.Gate {
	gate := modeltest.NewGate()
	c.Model.Script(modeltest.Text(opening + "First words ").Wait(gate).Text("and the rest." + closing))
	return gate
}

const (
	wholeReply = "First words and the rest."
	// opening and closing make a text message, which streams from its first word as prose does not.
	opening = `[{"type":"text","payload":{"message":"`
	closing = `"}}]`
)

// A shop answers tool calls. While it is held, it takes them and does not answer.
type shop struct {
	url   string
	mu    sync.Mutex
	calls []string
	held  chan struct{}
}

func startShop(t *testing.T) *shop {
	s := &shop{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		s.mu.Lock()
		s.calls = append(s.calls, r.URL.Path)
		held := s.held
		s.mu.Unlock()
		if held != nil {
			select {
			case <-held:
			case <-r.Context().Done():
			}
		}
		fmt.Fprint(w, `{"done":true}`)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *shop) hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := make(chan struct{})
	s.held = held
	return func() { close(held) }
}

func (s *shop) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.calls)
}

func (s *shop) awaitCall(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, "the tool's call", func() bool { return s.count() > 0 })
}

// Most scenarios use the one session "s" of "support".
const sessionRoute = "/support/sessions/s"

func ask(prompt string) object { return askAgent("support", "s", prompt) }

// askAgent gives the prompt as its own mid.
func askAgent(agent, session, prompt string) object {
	return object{"agentId": agent, "convoId": session, "prompt": prompt, "actionMetadata": object{"mid": prompt}}
}

func message(text string) object {
	return object{"type": "user_message", "data": object{"text": text, "mid": text}}
}

// begin sends a request and waits for the first of its reply.
func begin(t *testing.T, n *gt.Node, request object) *gt.Socket {
	t.Helper()
	s := n.Dial(t, "/interact", ana, request)
	s.Until("chunk")
	return s
}

func logOf(t *testing.T, n *gt.Node) []gt.JSON {
	t.Helper()
	return n.Events(t, ana, "support", "s")
}

func eventsOf(frames []gt.JSON, session string) (events []gt.JSON) {
	for _, frame := range gt.OfType(frames, "event") {
		if frame.Text("sessionId") == session {
			events = append(events, frame.Get("event"))
		}
	}
	return events
}

// settle reads all that the server had to send before now.
func settle(s *gt.Socket) {
	s.Send(object{"type": "ping"})
	s.Until("pong")
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantTypes(t *testing.T, events []gt.JSON, types string) {
	t.Helper()
	if got := strings.Join(gt.Types(events), " "); got != types {
		t.Fatalf("the events are\n%s, want\n%s", got, types)
	}
}

func wantReply(t *testing.T, x gt.Exchange, text string) {
	t.Helper()
	if x.Reply() != text || x.Code != 1000 {
		t.Errorf("got %q, the error %s and the close code %d; want %q", x.Reply(), x.Last("error"), x.Code, text)
	}
}

// wantSeen reads until a watcher of a session has had as many events as these,
// and checks that it had just them, and no live frame after its turn's end.
func wantSeen(t *testing.T, s *gt.Socket, session string, events []gt.JSON) {
	t.Helper()
	for len(eventsOf(s.Frames, session)) < len(events) {
		s.Until("event")
	}
	settle(s)
	if seen := eventsOf(s.Frames, session); !slices.Equal(seen, events) {
		t.Errorf("the watcher saw\n%v, and the log has\n%v", seen, events)
	}
	ended := map[string]bool{}
	for _, frame := range s.Frames {
		if slices.Contains([]string{"agent_message", "turn_ended", "error"}, frame.Text("event.type")) {
			ended[frame.Text("event.data.turnId")] = true
		} else if frame.Type() == "live" && ended[frame.Text("turnId")] {
			t.Errorf("a live frame followed its turn's end: %s", frame)
		}
	}
}

// awaitLive reads up to a live frame that shows this text.
func awaitLive(s *gt.Socket, text string) gt.JSON {
	for {
		if frame := s.Until("live"); strings.Contains(gt.TextOf(frame.Get("turn")), text) {
			return frame
		}
	}
}

func replyIn(event gt.JSON) string { return gt.TextOf(event.Get("data.turn")) }
