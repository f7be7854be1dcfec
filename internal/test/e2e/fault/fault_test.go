//go:build unix

// Package fault runs three real nodes under load while it kills and freezes them, restarts
// and fails over Redis and PostgreSQL, and fills the disk.
//
// A seed picks the faults' order, victims and lengths, and the clients' choices. Each seed has
// a cluster of its own, and go test's -parallel flag says how many run side by side.
// Faults come in rounds that have each kind once. By default there is one round, with short leases.
//
//	TURNWAY_FAULT_SEED       the first seed (default 1)
//	TURNWAY_FAULT_SEEDS      how many seeds to run (default 1)
//	TURNWAY_FAULTS_PER_SEED  how many faults each seed has; the nodes then keep their default leases
package fault

import (
	"context"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const talkingUsers = 8

// A plan is what every seed of a run does.
type plan struct {
	binary string
	lease  time.Duration
	faults int
	// pause sets the pace. A client waits one between requests. A reply takes two and a write three,
	// so that faults fall within them.
	pause time.Duration
	// full is set for a run that states its number of faults, which may leave out no kind.
	full bool
}

func TestFaults(t *testing.T) {
	p := plan{lease: 3 * time.Second, faults: len(faultKinds), pause: 150 * time.Millisecond}
	if count := setting(t, "TURNWAY_FAULTS_PER_SEED", 0); count > 0 {
		// The lease is the default one. The pace lets several clusters share two cores.
		p = plan{lease: 8 * time.Second, faults: count, pause: 400 * time.Millisecond, full: true}
	}
	p.binary = gt.Build(t)

	var mu sync.Mutex
	total := tally{}
	t.Cleanup(func() { t.Logf("in all:\n%s", total) })

	first := setting(t, "TURNWAY_FAULT_SEED", 1)
	for i := range setting(t, "TURNWAY_FAULT_SEEDS", 1) {
		seed := first + i
		t.Run("seed "+strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			counts := tally{seedsRun: 1}
			// The first cleanup runs last, after those that can still fail the seed.
			t.Cleanup(func() {
				if t.Failed() {
					counts[seedsFailed]++
				}
				mu.Lock()
				defer mu.Unlock()
				total.add(counts)
			})
			p.run(t, uint64(seed), counts)
		})
	}
}

// setting reads a positive number from the environment.
func setting(t *testing.T, name string, fallback int) int {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		t.Fatalf("%s is %q, and must be a positive number", name, text)
	}
	return number
}

// run injects one seed's faults into a new cluster, and then checks its logs.
func (p plan) run(t *testing.T, seed uint64, total tally) {
	f := newFixture(t, p)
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

	probe := newUser(f, "probe", newRandom(), newRandom())
	users := []*user{probe}
	for i := range talkingUsers {
		u := newUser(f, "s"+strconv.Itoa(i), newRandom(), newRandom())
		talking.Go(func() { u.talk(talk) })
		users = append(users, u)
	}
	everything := &watcher{fixture: f, random: newRandom()}
	watching.Go(func() { everything.watch(watch) })
	for _, u := range users {
		watching.Go(func() { u.watcher.watch(watch) })
	}

	in := &injector{fixture: f, random: newRandom(), probe: probe}
	in.inject(total)
	stopTalking()
	talking.Wait()

	logs := map[string][]gt.JSON{}
	for _, u := range users {
		logs[u.session] = u.settle()
	}
	stopWatching()
	watching.Wait()
	for _, u := range users {
		u.checkMessages(logs[u.session], total)
		u.checkWrites(logs[u.session], total)
		u.watcher.check(logs, total)
	}
	everything.check(logs, total)

	if total[messagesAcknowledged] == len(probe.sent) || total[writesOK] == 0 || len(everything.seen) == 0 {
		t.Error("too little happened to prove anything")
	}
	total[writesNotInLog] += len(f.refunds)
	if len(f.refunds) > 0 {
		t.Errorf("writes were sent that no log has: %v", f.refunds)
	}
}
