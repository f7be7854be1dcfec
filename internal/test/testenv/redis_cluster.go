package testenv

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// slotRanges are the slots of a cluster's three primaries.
var slotRanges = [][2]int{{0, 5460}, {5461, 10922}, {10923, 16383}}

// A RedisCluster is a Redis Cluster of a test's own.
type RedisCluster struct {
	// Servers are the primaries and the replicas. Their roles change with each failover.
	Servers []*Redis
	t       testing.TB
}

// StartRedisCluster starts a cluster of three primaries and returns its URL.
func StartRedisCluster(t testing.TB) string {
	t.Helper()
	return startRedisCluster(t, len(slotRanges)).URL()
}

// StartReplicatedRedisCluster starts a cluster of three primaries with a replica each.
// A replica takes over about two seconds after its primary dies.
func StartReplicatedRedisCluster(t testing.TB) *RedisCluster {
	t.Helper()
	c := startRedisCluster(t, 2*len(slotRanges),
		"cluster-node-timeout 1000",
		"cluster-replica-validity-factor 0",
		"cluster-allow-replica-migration no",
		"repl-diskless-sync-delay 0",
	)
	for i, replica := range c.Servers[len(slotRanges):] {
		primaryID := c.Servers[i].Do(t, "cluster", "myid")
		EventuallyEvery(t, serverInterval, "a replica to know its primary", func() bool {
			return strings.Contains(replica.Do(t, "cluster", "nodes"), primaryID)
		})
		replica.Do(t, "cluster", "replicate", primaryID)
	}
	c.WaitForReplicas()
	return c
}

// startRedisCluster gives the slots to the first three servers.
func startRedisCluster(t testing.TB, servers int, config ...string) *RedisCluster {
	t.Helper()
	c := &RedisCluster{t: t}
	for i := range servers {
		bus := FreePort(t)
		server := StartRedis(t, slices.Concat(config, []string{"cluster-enabled yes", "cluster-port " + strconv.Itoa(bus)})...)
		server.Do(t, "cluster", "set-config-epoch", i+1)
		if i < len(slotRanges) {
			server.Do(t, "cluster", "addslotsrange", slotRanges[i][0], slotRanges[i][1])
		}
		for _, earlier := range c.Servers {
			earlier.Do(t, "cluster", "meet", "127.0.0.1", server.Port, bus)
		}
		c.Servers = append(c.Servers, server)
	}

	for _, server := range c.Servers {
		EventuallyEvery(t, serverInterval, "the cluster to form", func() bool { return c.isUp(server) })
	}
	return c
}

// URL is the cluster's address as the `redis` setting takes it.
func (c *RedisCluster) URL() string {
	var others []string
	for _, server := range c.Servers[1:] {
		others = append(others, "addr="+server.Addr())
	}
	return "redis+cluster://" + c.Servers[0].Addr() + "?" + strings.Join(others, "&")
}

// Primaries returns the servers that are primaries now. Every server must be running.
func (c *RedisCluster) Primaries() []*Redis {
	c.t.Helper()
	return slices.DeleteFunc(slices.Clone(c.Servers), func(server *Redis) bool { return !c.isPrimary(server) })
}

// PrimaryOf returns the primary whose slots hold a key or a channel.
func (c *RedisCluster) PrimaryOf(name string) *Redis {
	c.t.Helper()
	slot, err := strconv.Atoi(c.Servers[0].Do(c.t, "cluster", "keyslot", name))
	must(c.t, err)
	owned := slotRanges[slices.IndexFunc(slotRanges, func(r [2]int) bool { return slot <= r[1] })]
	ownLine := regexp.MustCompile(fmt.Sprintf(`myself,master .* %d-%d`, owned[0], owned[1]))

	for _, server := range c.Servers {
		if ownLine.MatchString(server.Do(c.t, "cluster", "nodes")) {
			return server
		}
	}
	c.t.Fatalf("no Redis has slot %d", slot)
	return nil
}

// Failover is Promote and then Rejoin. It can be repeated.
func (c *RedisCluster) Failover(primary *Redis) {
	c.t.Helper()
	c.Promote(primary)
	c.Rejoin(primary)
}

// Promote kills a primary, and waits until the cluster has elected its replica.
func (c *RedisCluster) Promote(primary *Redis) {
	c.t.Helper()
	index := slices.IndexFunc(c.Servers, func(server *Redis) bool {
		return strings.Contains(server.Do(c.t, "info", "replication"), "master_port:"+strconv.Itoa(primary.Port))
	})
	if index < 0 {
		c.t.Fatalf("the Redis at %s has no replica", primary.Addr())
	}
	replica := c.Servers[index]
	primary.Stop()
	EventuallyEvery(c.t, serverInterval, "the replica to take over", func() bool { return c.isPrimary(replica) && c.isUp(replica) })
}

// Rejoin starts a primary that Promote killed, and waits until it has become a replica.
func (c *RedisCluster) Rejoin(server *Redis) {
	c.t.Helper()
	server.Start()
	c.WaitForReplicas()
}

// WaitForReplicas waits until every server knows the three replicas, and each replica follows its primary.
func (c *RedisCluster) WaitForReplicas() {
	c.t.Helper()
	for _, server := range c.Servers {
		EventuallyEvery(c.t, serverInterval, "the Redis at "+server.Addr()+" to know the replicas", func() bool {
			nodes := server.Do(c.t, "cluster", "nodes")
			knowsAll := strings.Count(nodes, "slave") == len(slotRanges) && !strings.Contains(nodes, "fail")
			return knowsAll && c.isUp(server) && !strings.Contains(server.Do(c.t, "info", "replication"), "master_link_status:down")
		})
	}
}

func (c *RedisCluster) isPrimary(server *Redis) bool {
	return strings.Contains(server.Do(c.t, "info", "replication"), "role:master")
}

func (c *RedisCluster) isUp(server *Redis) bool {
	return strings.Contains(server.Do(c.t, "cluster", "info"), "cluster_state:ok")
}
