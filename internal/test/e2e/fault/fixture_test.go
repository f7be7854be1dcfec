//go:build unix

package fault

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const diskMegabytes = 160

var key = gt.KeyOf("ana")

type object = gt.Object

// A fixture is one cluster: three nodes, their servers, a model and a shop that pays refunds.
type fixture struct {
	plan
	t        *testing.T
	postgres *testenv.PostgresPair
	// link is the nodes' one address for PostgreSQL. Like a name in DNS, it can be late to follow a failover.
	link  *testenv.Link
	redis *testenv.RedisCluster
	nodes []*gt.Process

	mu sync.Mutex
	// refunds counts the tool server's requests by call id.
	refunds map[string]int
}

func newFixture(t *testing.T, p plan) *fixture {
	f := &fixture{
		plan:     p,
		t:        t,
		postgres: testenv.PairPostgres(t, startPostgres(t, p), startPostgres(t, p)),
		redis:    testenv.StartReplicatedRedisCluster(t),
		refunds:  map[string]int{},
	}
	var database string
	f.link, database = testenv.LinkTo(t, f.postgres.Primary.NewDatabase(t))

	shop := httptest.NewServer(http.HandlerFunc(f.refund))
	t.Cleanup(shop.Close)
	provider := modeltest.Start(t)
	provider.Handle(f.reply)

	setup := gt.Setup{Database: database, Redis: f.redis.URL(), Model: provider, Config: object{
		"keys": []object{gt.User("ana")},
		"agents": []object{{"id": "support", "owner": "ana", "uiEngine": true, "tools": []object{
			{"name": "refund", "type": "action", "url": shop.URL, "parameters": object{"type": "object"}},
		}}},
	}}
	for range 3 {
		f.nodes = append(f.nodes, gt.StartProcess(t, p.binary, setup, gt.Lease(p.lease)))
	}
	return f
}

// startPostgres puts the server on a small disk. Only a full run insists on one.
func startPostgres(t *testing.T, p plan) *testenv.Postgres {
	disk, err := testenv.TryMountDisk(t, diskMegabytes)
	if err == nil {
		return testenv.StartPostgresOn(t, disk)
	}
	if p.full {
		t.Fatal(err)
	}
	t.Logf("the disk will not be filled: %v", err)
	return testenv.StartPostgres(t)
}

func (f *fixture) refund(response http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	f.refunds[r.Header.Get("Idempotency-Key")]++
	f.mu.Unlock()
	time.Sleep(3 * f.pause)
	_, _ = io.WriteString(response, `{"refunded":true}`)
}

func (f *fixture) reply(r modeltest.Request) modeltest.Reply {
	if last := r.LastMessage(); last.Role == model.RoleUser && strings.Contains(last.Text, "refund") {
		return modeltest.Call("refund", `{"cents":1200}`)
	}
	return modeltest.Text(`[{"type":"text","payload":{"message":"One, `).Pause(f.pause).Text("two, ").Pause(f.pause).Text(`three."}}]`)
}

func (f *fixture) anyNode(random *rand.Rand) *gt.Process { return f.nodes[random.IntN(len(f.nodes))] }
