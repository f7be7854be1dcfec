//go:build unix

package ops

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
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
	// minRounds of each client make a leak of one a round exceed the slack.
	minRounds = 12
	// The slack is for pools that fill with use: SQLite's readers and Redis's connections.
	goroutineSlack  = 2
	descriptorSlack = 6
	heapSlack       = 4 << 20
	residentSlack   = 64 << 20
	// cachedEach is more than a turn adds to the cache of recent events.
	cachedEach = 1 << 10
	// cacheBytes is the most that the noisy visitor's large messages add to it.
	cacheBytes = 16 << 20
	// memoryCap is the shipped pod's limit.
	memoryCap = 1 << 30
	// dropTimeout is how long the server may take to notice a client that has gone silent.
	dropTimeout = 150 * time.Second
)

type usage struct {
	goroutines  float64
	descriptors float64
	heap        float64
	resident    float64
	sockets     float64
	turns       float64
}

func (u usage) String() string {
	return fmt.Sprintf("%v goroutines, %v descriptors, %.1f MiB of heap, %.1f MiB resident, %v sockets, %v turns",
		u.goroutines, u.descriptors, u.heap/(1<<20), u.resident/(1<<20), u.sockets, u.turns)
}

// numberAfter reads the number that follows label in text.
func numberAfter(t *testing.T, text, label string) (number float64) {
	_, rest, _ := strings.Cut(text, label)
	_, err := fmt.Sscan(rest, &number)
	must(t, err)
	return number
}

// liveHeap returns the heap's size right after a collection. The node's metrics would also
// count the garbage from writing the profile, which grows as the node runs.
func liveHeap(t *testing.T, address string) float64 {
	url := "http://" + address + "/debug/pprof/heap?gc=1"
	_, err := gt.Fetch(http.MethodGet, url, nil, "") // it takes two collections to empty a sync.Pool
	must(t, err)
	profile, err := gt.Fetch(http.MethodGet, url+"&debug=1", nil, "")
	must(t, err)
	return numberAfter(t, string(profile.Body), "# HeapAlloc =")
}

func measure(t *testing.T, address string) usage {
	heap := liveHeap(t, address)
	m := scrape(t, address)
	u := usage{
		goroutines:  m["go_goroutines"],
		descriptors: m["process_open_fds"],
		heap:        heap,
		resident:    m["process_resident_memory_bytes"],
		sockets:     m["turnway_sockets_open"],
		turns:       m["turnway_turns_running"],
	}
	if u.goroutines == 0 || u.descriptors == 0 || u.heap == 0 {
		t.Fatalf("the node does not report its usage: %v", u)
	}
	return u
}

func soak(t *testing.T, turnway binary) {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv("TURNWAY_SOAK_DURATION"), "3s"))
	must(t, err)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"done":true}`) }))
	defer shop.Close()
	mock := modeltest.Start(t)
	address := freeAddress(t)
	mock.Handle(func(r modeltest.Request) modeltest.Reply {
		mock.Forget()
		return soakReply(r.LastMessage())
	})
	role := mock.Config()
	var link *testenv.Link
	link, role.BaseURL = testenv.LinkTo(t, role.BaseURL)
	anyObject := object{"type": "object"}
	node := gt.StartProcess(t, string(turnway), gt.Setup{Redis: testenv.StartRedis(t).URL(), Config: object{
		"metricsListen":  address,
		"retention":      "2m",
		"trustedProxies": []string{"127.0.0.1"},
		"limits":         object{"concurrentTurns": 100},
		"models":         object{"default": role},
		"keys":           []object{gt.User("ana")},
		"agents": []object{{"id": "shop", "owner": "ana", "public": true, "uiEngine": true, "tools": []object{
			{"name": "lookup", "type": "function", "url": shop.URL, "parameters": anyObject},
			{"name": "refund", "type": "action", "url": shop.URL, "parameters": anyObject},
		}}},
	}}, "GOMAXPROCS=2", "GOMEMLIMIT=900MiB") // as in the shipped pod

	cold := measure(t, address)
	settle := func(limit usage) (now usage) {
		for began := time.Now(); ; time.Sleep(250 * time.Millisecond) {
			link.Cut() // as a provider ends idle connections
			link.Restore()
			shop.CloseClientConnections()
			now = measure(t, address)
			idle := now.sockets+now.turns == 0
			goroutinesEnded := now.goroutines <= cold.goroutines+goroutineSlack
			descriptorsClosed := now.descriptors <= cold.descriptors+descriptorSlack
			memoryFreed := now.heap <= limit.heap+heapSlack && now.resident <= limit.resident+residentSlack
			if idle && goroutinesEnded && descriptorsClosed && memoryFreed {
				return now
			}
			if time.Since(began) > dropTimeout {
				stacks, _ := gt.Fetch(http.MethodGet, "http://"+address+"/debug/pprof/goroutine?debug=1", nil, "")
				t.Fatalf("the node stays at %v\nfrom, at its start, %v\nand may keep, beside the slack, %v\n%s",
					now, cold, limit, stacks.Body)
			}
		}
	}
	// Memory is compared with a warm node's, as much is set up at first use.
	c := &clientPool{t: t, node: &node.Node}
	c.run(2, 0)
	c.dropSilent()
	if t.Failed() {
		return
	}
	warm := settle(usage{heap: 1 << 40, resident: 1 << 40})

	noisy := &noisyVisitor{clientPool: c, scale: 1, linger: 10 * time.Second}
	if duration < time.Minute {
		noisy = &noisyVisitor{clientPool: c, scale: 100}
	}
	noisyRounds := make(chan int)
	go func() { noisyRounds <- noisy.run(duration) }()
	rounds := c.run(minRounds, duration)
	rounds["noisy"] = <-noisyRounds
	loaded := measure(t, address)
	// A long run waits for the server to drop the silent clients, and its cache, by itself.
	defer c.dropSilent()
	allowed := warm
	if duration < time.Minute {
		c.dropSilent()
		allowed.heap += cachedEach*scrape(t, address)["turnway_turns_total"] + cacheBytes
		allowed.resident = memoryCap
	}
	t.Logf("rounds: %v\nstart:  %v\nwarm:   %v\nloaded: %v\nend:    %v", rounds, cold, warm, loaded, settle(allowed))
	logRefusals(t, address)
	checkPeakMemory(t, node)
	if status := node.Stop(syscall.SIGTERM); status != 0 || strings.Contains(node.Output(), "panic") {
		t.Errorf("the node exited with %d, or had a panic", status)
	}
}

// checkPeakMemory fails the test if the node was ever over memoryCap. Only Linux keeps that figure.
func checkPeakMemory(t *testing.T, node *gt.Process) {
	if runtime.GOOS != "linux" {
		return
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", node.PID()))
	must(t, err)
	peak := numberAfter(t, string(status), "VmHWM:") * (1 << 10)
	t.Logf("peak:   %.0f MiB resident", peak/(1<<20))
	if peak > memoryCap {
		t.Errorf("the node went over its cap of %d MiB", memoryCap>>20)
	}
}

func logRefusals(t *testing.T, address string) {
	response, err := gt.Fetch(http.MethodGet, "http://"+address+"/metrics", nil, "")
	must(t, err)
	for line := range strings.Lines(string(response.Body)) {
		if strings.HasPrefix(line, "turnway_refusals_total") {
			t.Log(strings.TrimSpace(line))
		}
	}
}

// soakReply acts out the first word of the prompt.
func soakReply(last model.Message) modeltest.Reply {
	begun := modeltest.Text(`[{"type":"text","payload":{"message":"One moment. `)
	end := `"}}]`
	word, _, _ := strings.Cut(last.Text, " ")
	switch word {
	case "lookup", "refund":
		return modeltest.Call(word, `{}`)
	case "long":
		return begun.Tokens(strings.Repeat("Many words. ", 2000)).Pause(60*time.Millisecond).Tokens(strings.Repeat("And more. ", 2000), end)
	case "slow":
		return begun.Pause(2 * time.Second).Text(end)
	case "hang":
		return begun.Hang()
	case "fail":
		return begun.Drop()
	}
	return begun.Pause(60 * time.Millisecond).Text("Here it is." + end)
}

// run lets every kind of client play, at a bounded pace, and counts their rounds.
func (c *clientPool) run(least int, duration time.Duration) map[string]int {
	var playing sync.WaitGroup
	var mu sync.Mutex
	rounds := map[string]int{}
	began := time.Now()
	for kind, play := range clients {
		playing.Go(func() {
			pace := time.NewTicker(100 * time.Millisecond)
			defer pace.Stop()
			for round := 0; (round < least || time.Since(began) < duration) && !c.t.Failed(); round++ {
				ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Timeout)
				err := play(ctx, c, fmt.Sprintf("%s-%d-%d", kind, began.UnixMilli(), round))
				cancel()
				if err != nil {
					c.t.Errorf("%s, round %d: %v", kind, round, err)
				}
				mu.Lock()
				rounds[kind]++
				mu.Unlock()
				<-pace.C
			}
		})
	}
	playing.Wait()
	return rounds
}
