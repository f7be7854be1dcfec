//go:build unix

package stream_test

import (
	"slices"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/test/testenv"
)

// Unless it fails to publish, go-redis reads the cluster's layout only once a minute.
func TestAnIdleNodeFollowsAClusterFailover(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartReplicatedRedisCluster(t)
	a, b := pair(t, cluster.URL(), noPolling)
	news := "turnway:{" + a.DB().ID + "}:news"

	old := cluster.PrimaryOf(news)
	survivors := slices.DeleteFunc(slices.Clone(cluster.Servers), func(server *testenv.Redis) bool { return server == old })
	cluster.Promote(old)
	promoted := time.Now()
	testenv.Eventually(t, "both nodes to subscribe again", func() bool {
		time.Sleep(100 * time.Millisecond)
		return slices.ContainsFunc(survivors, func(server *testenv.Redis) bool {
			return server.Do(t, "pubsub", "numsub", news) == news+"\n2"
		})
	})
	if took := time.Since(promoted); took > 20*time.Second {
		t.Errorf("the nodes took %v to find the new primary", took)
	}
	wantRelayed(t, a, b, "after")
}
