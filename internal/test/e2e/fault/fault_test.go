//go:build unix

// Package fault runs three real nodes under load while it kills and freezes them
// and restarts Redis and PostgreSQL.
//
// Each round has every fault once. By default there is one round, with short leases.
// With TURNWAY_FAULT_DURATION, the nodes keep their default leases, and rounds begin until
// that time has passed. TURNWAY_FAULT_SEED picks the faults' order, victims and lengths,
// and the clients' choices.
package fault

import (
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const (
	sessions     = 8
	defaultLease = 8 * time.Second
	shortLease   = 3 * time.Second
)

var key = gt.KeyOf("ana")

type object = gt.Object

type fixture struct {
	t        *testing.T
	postgres *testenv.Postgres
	redis    *testenv.Redis
	nodes    []*gt.Process
	lease    time.Duration

	mu sync.Mutex
	// refunds counts the tool server's requests by call id.
	refunds map[string]int
}

func TestFaults(t *testing.T) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("TURNWAY_FAULT_DURATION"), "0s"))
	if err != nil {
		t.Fatalf("TURNWAY_FAULT_DURATION: %v", err)
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("TURNWAY_FAULT_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatalf("TURNWAY_FAULT_SEED: %v", err)
	}
	t.Logf("TURNWAY_FAULT_SEED=%d", seed)
	lease := shortLease
	if duration > 0 {
		lease = defaultLease
	}
	f := newFixture(t, lease)
	streams := uint64(0)
	newRandom := func() *rand.Rand {
		streams++
		return rand.New(rand.NewPCG(seed, streams))
	}

	var talking, watching sync.WaitGroup
	defer watching.Wait()
	defer talking.Wait()
	watch, stopWatching := context.WithCancel(t.Context())
	defer stopWatching()
	talk, stopTalking := context.WithCancel(watch)
	defer stopTalking()

	users := make([]*user, sessions)
	everything := &watcher{fixture: f, random: newRandom()}
	for i := range users {
		u := newUser(f, "s"+strconv.Itoa(i), newRandom(), newRandom())
		talking.Go(func() { u.talk(talk) })
		watching.Go(func() { u.watcher.watch(watch) })
		users[i] = u
	}
	watching.Go(func() { everything.watch(watch) })

	random := newRandom()
	for round, began := 0, time.Now(); round == 0 || time.Since(began) < duration; round++ {
		f.injectFaults(random)
	}
	stopTalking()
	talking.Wait()

	total := tally{}
	logs := map[string][]gt.JSON{}
	for _, u := range users {
		logs[u.session] = u.settle()
	}
	stopWatching()
	watching.Wait()
	for _, u := range users {
		u.checkMessages(logs[u.session], total)
		u.checkWrites(logs[u.session], total)
		u.watcher.check(logs)
	}
	everything.check(logs)
	t.Log(total)
	if total["acknowledged"] == 0 || total["writes ok"] == 0 || len(everything.seen) == 0 {
		t.Error("too little happened to prove anything")
	}
	if len(f.refunds) > 0 {
		t.Errorf("writes were sent that no log has: %v", f.refunds)
	}
}

func newFixture(t *testing.T, lease time.Duration) *fixture {
	f := &fixture{
		t:        t,
		postgres: testenv.StartPostgres(t),
		redis:    testenv.StartRedis(t),
		lease:    lease,
		refunds:  map[string]int{},
	}

	// Replies and writes take a while, so that faults fall within them.
	const pause = 150 * time.Millisecond
	shop := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.refunds[r.Header.Get("Idempotency-Key")]++
		f.mu.Unlock()
		time.Sleep(4 * pause)
		_, _ = io.WriteString(response, `{"refunded":true}`)
	}))
	t.Cleanup(shop.Close)
	provider := modeltest.Start(t)
	provider.Handle(func(r modeltest.Request) modeltest.Reply {
		if last := r.LastMessage(); last.Role == model.RoleUser && strings.Contains(last.Text, "refund") {
			return modeltest.Call("refund", `{"cents":1200}`)
		}
		return modeltest.Text(`[{"type":"text","payload":{"message":"One, `).Pause(pause).Text("two, ").Pause(pause).Text(`three."}}]`)
	})
	setup := gt.Setup{Database: f.postgres.NewDatabase(t), Redis: f.redis.URL(), Model: provider, Config: object{
		"keys": []object{gt.User("ana")},
		"agents": []object{{"id": "support", "owner": "ana", "uiEngine": true, "tools": []object{
			{"name": "refund", "type": "action", "url": shop.URL, "parameters": object{"type": "object"}},
		}}},
	}}
	binary := gt.Build(t)
	for range 3 {
		f.nodes = append(f.nodes, gt.StartProcess(t, binary, setup, gt.Lease(lease)))
	}
	return f
}

func (f *fixture) anyNode(random *rand.Rand) *gt.Process { return f.nodes[random.IntN(len(f.nodes))] }

// injectFaults runs one round, and leaves everything running.
func (f *fixture) injectFaults(random *rand.Rand) {
	// wait adds up to one heartbeat interval, so that a fault can fall anywhere between two heartbeats.
	wait := func(least time.Duration) {
		time.Sleep(least + time.Duration(random.Int64N(int64(f.lease/4))))
	}
	faults := []struct {
		name string
		run  func(*gt.Process)
	}{
		{"kill a node", func(node *gt.Process) {
			node.Stop(os.Kill)
			wait(0)
			node.Start()
		}},
		{"stop a node", func(node *gt.Process) {
			node.Stop(syscall.SIGTERM)
			node.Start()
		}},
		{"freeze a node past its lease", func(node *gt.Process) {
			node.Signal(syscall.SIGSTOP)
			wait(f.lease + time.Second)
			node.Signal(syscall.SIGCONT)
		}},
		{"kill Redis", func(*gt.Process) {
			f.redis.Stop()
			wait(time.Second)
			f.redis.Start()
		}},
		{"crash PostgreSQL", func(*gt.Process) {
			f.postgres.Stop()
			wait(0)
			f.postgres.Start()
		}},
		{"kill a node, Redis and PostgreSQL at once", func(node *gt.Process) {
			f.redis.Stop()
			f.postgres.Stop()
			node.Stop(os.Kill)
			f.postgres.Start()
			node.Start()
			wait(0)
			f.redis.Start()
		}},
	}
	for _, i := range random.Perm(len(faults)) {
		wait(time.Second)
		f.t.Log(time.Now().Format(time.TimeOnly), faults[i].name)
		faults[i].run(f.anyNode(random))
	}
}
