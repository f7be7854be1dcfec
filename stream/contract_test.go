package stream_test

import (
	"testing"

	"github.com/turnway/turnway/internal/test/testenv"
)

// A contract is a promise that holds on every database and hub. With Redis, a
// and b are two nodes; without, they are the same one.
type contract func(t *testing.T, a, b *node)

var contracts = map[string]contract{
	"a commit is stored as given":       commitIsStoredAsGiven,
	"a stale head conflicts":            staleHeadConflicts,
	"racing writers leave no gap":       racingWritersLeaveNoGap,
	"a bad commit fails alone":          badCommitFailsAlone,
	"reads are paged both ways":         readsArePagedBothWays,
	"lists are filtered and paged":      listsAreFilteredAndPaged,
	"erasing leaves nothing":            erasingLeavesNothing,
	"a session is found by its ID":      sessionIsFoundByID,
	"waiting sessions are counted":      waitingSessionsAreCounted,
	"cleanups spare a live session":     cleanupsSpareLiveSession,
	"idle sessions expire":              idleSessionsExpire,
	"wakes come due":                    wakesComeDue,
	"followers resume from any seq":     followersResume,
	"a slow follower misses no event":   slowFollowerMissesNoEvent,
	"only the newest frame is shown":    onlyNewestFrameIsShown,
	"no frame follows its turn":         noFrameFollowsItsTurn,
	"a replaced lease is fenced":        replacedLeaseIsFenced,
	"a feed reports each change once":   feedReportsEachChangeOnce,
	"a feed that lags misses no change": laggingFeedMissesNoChange,
}

func TestContract(t *testing.T) {
	t.Parallel()
	hubs := map[string]func(*testing.T) string{
		"in-process":    func(*testing.T) string { return "" },
		"redis":         func(t *testing.T) string { return testenv.StartRedis(t).URL() },
		"redis-cluster": func(t *testing.T) string { return testenv.StartRedisCluster(t) },
	}
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Parallel()
		for hub, start := range hubs {
			t.Run(hub, func(t *testing.T) {
				t.Parallel()
				redis := start(t)
				database := fresh(t)
				for name, check := range contracts {
					t.Run(name, func(t *testing.T) {
						a := open(t, database, redis, noPolling)
						b := a
						if redis != "" {
							b = open(t, database, redis, noPolling)
						}
						check(t, a, b)
					})
				}
			})
		}
	})
}
