//go:build unix

package fault

import (
	"strings"
	"time"

	"github.com/turnway/turnway/internal/test/testenv"
)

const pollInterval = 100 * time.Millisecond

// waitForRecovery holds that every node is ready, takes a message and is subscribed to Redis.
// It also waits for the replicas, which the next fault may need.
func (in *injector) waitForRecovery() {
	in.postgres.WaitForStandby()
	for _, node := range in.nodes {
		node.WaitUntilReady()
		in.waitFor(node.URL+" to take a message again", func() bool { return in.probe.tryNode(node) })
	}
	in.redis.WaitForReplicas()
	in.waitForSubscriptions(in.redis.Servers)
}

// waitForSubscriptions waits until these servers have a subscriber to each node's own channel.
func (in *injector) waitForSubscriptions(servers []*testenv.Redis) {
	in.waitFor("every node to subscribe to Redis", func() bool {
		channels := in.channels(servers, "turnway:*")
		for name := range channels {
			if strings.HasSuffix(name, ":news") {
				delete(channels, name)
			}
		}
		return len(channels) == len(in.nodes)
	})
}

// newsChannel is the name of the channel that all nodes read.
func (in *injector) newsChannel() (name string) {
	in.waitFor("a node to subscribe to the news", func() bool {
		for name = range in.channels(in.redis.Servers, "turnway:*:news") {
			return true
		}
		return false
	})
	return name
}

// channels is the set of those that match a pattern and have a subscriber on one of the servers.
func (in *injector) channels(servers []*testenv.Redis, pattern string) map[string]bool {
	found := map[string]bool{}
	for _, server := range servers {
		for name := range strings.FieldsSeq(server.Do(in.t, "pubsub", "channels", pattern)) {
			found[name] = true
		}
	}
	return found
}

func (in *injector) waitFor(what string, done func() bool) {
	in.t.Helper()
	testenv.EventuallyEvery(in.t, pollInterval, what, done)
}
