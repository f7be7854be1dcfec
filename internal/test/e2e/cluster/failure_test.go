//go:build unix

package cluster

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const retriedTurn = "session_created user_message turn_started turn_started agent_message"

func historySurvivesKill(t *testing.T, c *cluster) {
	c.Database = testenv.SQLitePath(t)
	c.Redis = ""
	a := c.shortLeaseProcess()
	wantReply(t, a.Interact(t, ana, ask("one")), modeltest.DefaultText)
	c.hold()
	begin(t, &a.Node, ask("two"))
	a.Must(t, ana, "POST "+sessionRoute+"/events", message("three"))
	before := logOf(t, &a.Node)
	a.Stop(os.Kill)
	a.Start()

	wantReply(t, a.Interact(t, ana, ask("three")), modeltest.DefaultText)
	after := logOf(t, &a.Node)
	wantTypes(t, after, oneTurn+" user_message turn_started user_message turn_started agent_message turn_started agent_message")
	want(t, "the history is as it was", slices.Equal(after[:len(before)], before), true)
}

// This scenario keeps the default lease, because it checks how long users wait.
func deadNodesTurnIsFinished(t *testing.T, c *cluster) {
	a := c.process()
	b := c.process()
	c.hold()
	begin(t, &a.Node, ask("hello"))
	watcher := b.Watch(t, ana, "support", "s")
	follower := begin(t, &b.Node, ask("hello"))
	awaitLive(watcher, "First words")
	a.Stop(os.Kill)
	killed := time.Now()
	wantReply(t, follower.Drain(), modeltest.DefaultText)
	t.Logf("the turn was finished %v after its node was killed", time.Since(killed))

	log := logOf(t, &b.Node)
	wantTypes(t, log, retriedTurn)
	wantSeen(t, watcher, "s", log)
	// The wait is the lease's, and does not depend on the machine's speed.
	if retaken, _ := time.Parse(time.RFC3339, log[3].Text("ts")); retaken.Sub(killed) > 15*time.Second {
		t.Errorf("the turn was taken up after %v", retaken.Sub(killed))
	}
}

func turnIsGivenUpAfterThreeAttempts(t *testing.T, c *cluster) {
	gates := []*modeltest.Gate{c.hold(), c.hold(), c.hold()}
	a := c.shortLeaseProcess()
	begin(t, &a.Node, ask("hello"))
	for _, gate := range gates {
		gate.AwaitReached(t)
		a.Stop(os.Kill)
		a.Start()
	}
	want(t, "the repeated request", a.Interact(t, ana, ask("hello")).ErrorCode(), "INTERNAL")
	wantTypes(t, logOf(t, &a.Node), "session_created user_message turn_started turn_started turn_started error")
	wantReply(t, a.Interact(t, ana, ask("again")), modeltest.DefaultText)
}

func frozenNodeWritesNothing(t *testing.T, c *cluster) {
	a := c.shortLeaseProcess()
	b := c.node()
	stale := modeltest.NewGate()
	c.Model.Script(modeltest.Text(opening+"Stale words ").Wait(stale).Text("of a sleeper."+closing).Call("lookup", `{}`))
	asker := begin(t, &a.Node, ask("hello"))
	watcher := b.Watch(t, ana, "support", "s")
	current := c.hold()
	a.Signal(syscall.SIGSTOP)
	awaitLive(watcher, "First words")

	// It wakes to the rest of its own reply, while the second attempt is running.
	stale.Release()
	a.Signal(syscall.SIGCONT)
	for !strings.Contains(asker.Reply(), "First words") {
		asker.Until("chunk")
	}
	current.Release()
	wantReply(t, asker.Drain(), wholeReply)
	want(t, "the exit status", a.Stop(syscall.SIGTERM), 0)

	log := logOf(t, b)
	wantTypes(t, log, retriedTurn)
	wantSeen(t, watcher, "s", log)
	for _, frame := range watcher.Frames {
		want(t, "the sleeper's words were shown", strings.Contains(string(frame), "sleeper"), false)
	}
	want(t, "tool calls", c.shop.count(), 0)
}

func stoppingNodeHandsOver(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	c.hold()
	asker := begin(t, a, ask("hello"))
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	go asker.Drain()
	if err := a.Gateway.Shutdown(impatient); err != nil {
		t.Fatal(err)
	}
	wantReply(t, b.Interact(t, ana, ask("hello")), modeltest.DefaultText)
	wantTypes(t, logOf(t, b), retriedTurn)
}

func timerSurvivesItsNode(t *testing.T, c *cluster) {
	a := c.shortLeaseProcess()
	b := c.node()
	c.node() // races b for the timer
	wantReply(t, a.Interact(t, ana, askAgent("reminds", "s", "hello")), "Take your time.")
	a.Stop(os.Kill)
	b.Watch(t, ana, "reminds", "s").Until("completed")
	a.Start()
	time.Sleep(2 * time.Second) // every node sweeps again
	log := a.Events(t, ana, "reminds", "s")
	want(t, "timers fired", len(gt.OfType(log, "trigger")), 1)
	want(t, "the last words", replyIn(log[len(log)-1]), "Time is up.")
}

func redisLinkIsCut(t *testing.T, c *cluster) {
	a := c.node()
	link, linked := testenv.LinkTo(t, c.Redis)
	c.Redis = linked
	b := c.node()
	gate := c.hold()
	asker := begin(t, b, ask("hello"))
	watcher := b.Watch(t, ana, "support", "s")

	link.Cut()
	a.Must(t, ana, "POST "+sessionRoute+"/cancel", nil)
	gate.AwaitAbandoned(t)
	asker.Drain()
	a.Must(t, ana, "POST "+sessionRoute+"/takeover", nil)
	a.Must(t, ana, "POST "+sessionRoute+"/reply", object{"text": "Hello"})
	link.Restore()
	log := logOf(t, a)
	wantTypes(t, log[3:], "cancel agent_message takeover human_message")
	wantSeen(t, watcher, "s", log)
}

func redisRestarts(t *testing.T, c *cluster) {
	a := c.process()
	b := c.process()
	gate := c.hold()
	all := b.Watch(t, ana, "support", "")
	asker := begin(t, &a.Node, ask("one"))
	one := b.Watch(t, ana, "support", "s")
	c.redis.Stop()
	gate.Release()
	wantReply(t, asker.Drain(), wholeReply)
	started := c.process()
	want(t, "a node that starts now warns", strings.Contains(started.Output(), "Redis is unreachable"), true)
	wantReply(t, started.Interact(t, ana, ask("two")), modeltest.DefaultText)
	wantSeen(t, one, "s", logOf(t, &a.Node))
	wantSeen(t, all, "s", logOf(t, &a.Node))

	gate = c.hold()
	asker = begin(t, &started.Node, ask("three"))
	one.Until("turn_started")
	c.redis.Start()
	awaitLive(one, "First words")
	gate.Release()
	wantReply(t, asker.Drain(), wholeReply)
	wantSeen(t, one, "s", logOf(t, &a.Node))
}

func databaseIsDown(t *testing.T, c *cluster) {
	postgres := testenv.StartPostgres(t)
	c.Database = postgres.NewDatabase(t)
	a := c.node()
	b := c.node()
	gate := c.hold()
	asker := begin(t, a, ask("hello"))
	watcher := b.Watch(t, ana, "support", "s")
	awaitLive(watcher, "First words")
	awaitReadiness := func(status int) {
		testenv.Eventually(t, http.StatusText(status)+" from /readyz", func() bool {
			response, _ := gt.Fetch(http.MethodGet, a.URL+"/readyz", nil, "")
			return response.Status == status
		})
	}

	postgres.Stop()
	gate.Release()
	want(t, "a socket's request", b.Interact(t, ana, ask("refused")).ErrorCode(), "UNAVAILABLE")
	response := a.API(t, ana, "POST "+sessionRoute+"/events", message("refused"))
	want(t, "a route's status", response.Status, http.StatusServiceUnavailable)
	want(t, "a route's code", response.Body.Text("error.code"), "UNAVAILABLE")
	awaitReadiness(http.StatusServiceUnavailable)
	// Every lease runs out meanwhile, and still no turn is taken from a living node.
	time.Sleep(pastLease)
	settle(watcher)
	want(t, "replies announced during the outage", len(gt.OfType(eventsOf(watcher.Frames, "s"), "agent_message")), 0)
	postgres.Start()

	wantReply(t, asker.Drain(), wholeReply)
	awaitReadiness(http.StatusOK)
	log := logOf(t, a)
	wantTypes(t, log, oneTurn)
	wantSeen(t, watcher, "s", log)
}

func foreignNodeIsRefused(t *testing.T, c *cluster) {
	c.node()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Timeout)
	defer cancel()
	serve := exec.CommandContext(ctx, c.binary, "serve", "--listen", "127.0.0.1:0", "--database", testenv.SQLitePath(t), "--redis", c.Redis)
	serve.Env = gt.Environ()
	output, err := serve.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "nodes of another database are using this Redis") {
		t.Errorf("got %v after\n%s", err, output)
	}
}
