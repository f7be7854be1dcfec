//go:build unix

package fault

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A fault breaks something, and leaves every process running again when it returns.
type fault struct {
	name      string
	run       func(*injector)
	needsDisk bool
}

var faultKinds = []fault{
	{name: "kill a node", run: (*injector).killNode},
	{name: "stop a node", run: (*injector).stopNode},
	{name: "freeze a node past its lease", run: (*injector).freezeNode},
	{name: "restart every node in turn", run: (*injector).restartEveryNode},
	{name: "kill all of Redis", run: (*injector).killRedis},
	{name: "fail over Redis", run: (*injector).failOverRedis},
	{name: "crash PostgreSQL", run: (*injector).crashPostgres},
	{name: "fail over PostgreSQL", run: (*injector).failOverPostgres},
	{name: "fill PostgreSQL's disk", run: (*injector).fillDisk, needsDisk: true},
	{name: "kill a node, Redis and PostgreSQL at once", run: (*injector).killOneOfEach},
}

// An injector runs faults, one at a time.
type injector struct {
	*fixture
	random *rand.Rand
	// probe is the user through whom it tries a node.
	probe *user
}

// inject runs the plan's faults, and waits for the cluster to recover from each.
func (in *injector) inject(total tally) {
	var order []int
	for len(order) < in.faults {
		order = append(order, in.random.Perm(len(faultKinds))...)
	}

	in.waitForRecovery()
	for _, i := range order[:in.faults] {
		next := faultKinds[i]
		if next.needsDisk && in.postgres.Primary.Disk == nil {
			continue
		}
		in.wait(0)
		in.t.Log(time.Now().Format(time.TimeOnly), next.name)
		next.run(in)
		total[faultsInjected]++
		total[next.name]++
		in.waitForRecovery()
	}
}

// wait adds up to one heartbeat interval, so that a fault can fall anywhere between two heartbeats.
func (in *injector) wait(least time.Duration) {
	time.Sleep(least + time.Duration(in.random.Int64N(int64(in.lease/4))))
}

func (in *injector) killNode() {
	node := in.anyNode(in.random)
	node.Stop(os.Kill)
	in.wait(0)
	node.Start()
}

func (in *injector) stopNode() { in.restart(in.anyNode(in.random)) }

func (in *injector) restartEveryNode() {
	for _, i := range in.random.Perm(len(in.nodes)) {
		in.restart(in.nodes[i])
	}
}

func (in *injector) restart(node *gt.Process) {
	if status := node.Stop(syscall.SIGTERM); status != 0 {
		in.t.Errorf("%s exited with %d on SIGTERM", node.URL, status)
	}
	node.Start()
}

func (in *injector) freezeNode() {
	node := in.anyNode(in.random)
	node.Signal(syscall.SIGSTOP)
	in.wait(in.lease + time.Second)
	node.Signal(syscall.SIGCONT)
}

func (in *injector) killRedis() {
	in.stopRedis()
	in.wait(time.Second)
	in.startRedis()
}

func (in *injector) stopRedis() {
	for _, server := range in.redis.Servers {
		server.Stop()
	}
}

func (in *injector) startRedis() {
	for _, server := range in.redis.Servers {
		server.Start()
	}
}

// failOverRedis kills the primary that carries the nodes' news. They must subscribe again while it is still dead.
func (in *injector) failOverRedis() {
	primary := in.redis.PrimaryOf(in.newsChannel())
	survivors := slices.DeleteFunc(slices.Clone(in.redis.Servers), func(server *testenv.Redis) bool { return server == primary })
	in.redis.Promote(primary)
	in.waitForSubscriptions(survivors)
	in.redis.Rejoin(primary)
}

func (in *injector) crashPostgres() {
	in.postgres.Primary.Stop()
	in.wait(0)
	in.postgres.Primary.Start()
}

// failOverPostgres leaves the nodes' address on the old primary until each has tried to write to it as a standby.
// The connections that they made to it stay open, so it is for the nodes to drop them.
func (in *injector) failOverPostgres() {
	in.postgres.Failover()
	in.wait(0)
	for _, node := range in.nodes {
		if in.probe.tryNode(node) {
			in.t.Errorf("%s acknowledged a message on a read-only database", node.URL)
		}
	}
	in.link.Redirect(in.postgres.Primary.Addr())
}

// fillDisk keeps the disk full until PostgreSQL has run out of space and a node has refused a message, and a little longer.
func (in *injector) fillDisk() {
	primary := in.postgres.Primary
	node := in.anyNode(in.random)
	earlier := len(primary.Output())

	primary.Disk.Fill()
	in.waitFor("a write to fail on the full disk", func() bool {
		refused := !in.probe.tryNode(node)
		return refused && strings.Contains(primary.Output()[earlier:], "No space left on device")
	})
	in.wait(in.lease / 4)
	primary.Disk.Free()
	primary.Revive()
}

func (in *injector) killOneOfEach() {
	node := in.anyNode(in.random)
	in.stopRedis()
	in.postgres.Primary.Stop()
	node.Stop(os.Kill)

	in.postgres.Primary.Start()
	node.Start()
	in.wait(0)
	in.startRedis()
}
