package stream_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func (n *node) seesAbandoned(key stream.Key) bool {
	abandoned, _, _ := n.Due(n.t.Context())
	return slices.ContainsFunc(abandoned, func(h stream.Head) bool { return h.Key == key })
}

func (n *node) awaitAbandoned(key stream.Key) {
	n.t.Helper()
	testenv.Eventually(n.t, key.Session+" to be due", func() bool { return n.seesAbandoned(key) })
}

func TestLeasesAndLostNews(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Parallel()
		for name, test := range map[string]func(*testing.T, string){
			"a lease lasts until it is given up":      leaseLastsUntilGivenUp,
			"the log makes good all lost news":        logMakesGoodLostNews,
			"a lost erasure hides no later session":   lostErasureHidesNothing,
			"closing refuses commits and loses none":  closingLosesNothing,
			"a feed hears of a commit that came late": feedHearsOfLateCommit,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, fresh(t))
			})
		}
	})
}

func leaseLastsUntilGivenUp(t *testing.T, database string) {
	a := open(t, database, "", noPolling)
	b := open(t, database, "", briefLease)
	held, _ := a.take(newSession(t, "held"))
	kept, _ := b.take(newSession(t, "kept"))
	dropped, lease := b.take(newSession(t, "dropped"))
	lease.Release()
	testenv.Eventually(t, "the dropped lease to be due", func() bool {
		abandoned, _, _ := b.Due(t.Context())
		if len(abandoned) > 1 || len(abandoned) == 1 && abandoned[0].Key != dropped.Key {
			t.Fatalf("due: %v, while %s and %s are in use", abandoned, held.Session, kept.Session)
		}
		return len(abandoned) == 1
	})
	if err := a.close(); err != nil {
		t.Fatal(err)
	}
	b.awaitAbandoned(held.Key)
}

// Nodes without Redis lose all of each other's news.
func logMakesGoodLostNews(t *testing.T, database string) {
	a := open(t, database, "", briefLease)
	b := open(t, database, "", briefLease)
	f := b.followAgent()
	head, lease := b.take(newSession(t, "s"))
	r := b.follow(head.Key, 1)
	head, _ = a.commit(a.add(head, "2"), stream.Commit{Events: drafts("3")})
	r.wantEvents("2", "3")
	awaitEnd(t, lease)
	f.await("s", 3)

	// News of a later commit comes first.
	head = b.add(a.add(head, "4"), "5")
	r.wantEvents("4", "5")
	if err := a.Erase(t.Context(), head); err != nil {
		t.Fatal(err)
	}
	if _, _, err := r.next("the erasure"); !errors.Is(err, stream.ErrErased) {
		t.Errorf("got %v", err)
	}
}

func lostErasureHidesNothing(t *testing.T, database string) {
	a := open(t, database, "", noPolling)
	b := open(t, database, "", noPolling)
	head := a.add(newSession(t, "s"), "old")
	old := b.follow(head.Key, 1)
	if err := a.Erase(t.Context(), head); err != nil {
		t.Fatal(err)
	}
	a.commit(newSession(t, "s"), stream.Commit{Events: drafts("new"), Time: time.Now().Add(time.Millisecond)})
	b.follow(head.Key, 0).wantEvents("new")
	if _, _, err := old.next("the erasure"); !errors.Is(err, stream.ErrErased) {
		t.Errorf("got %v", err)
	}
}

func closingLosesNothing(t *testing.T, database string) {
	a := open(t, database, "", noPolling)
	head := a.add(newSession(t, "s"), "x")
	go a.close() //nolint:errcheck // the cleanup reports it
	var err error
	for err == nil {
		head, _, err = a.Append(head, stream.Commit{Events: drafts("x")})
	}
	if stored := open(t, database, "", noPolling).load(head.Key); !fault.Is(err, fault.Restarting) || stored.Seq != head.Seq {
		t.Errorf("got %v; %d events were acknowledged and %d stored", err, head.Seq, stored.Seq)
	}
}

func feedHearsOfLateCommit(t *testing.T, database string) {
	a := open(t, database, "", briefLease)
	b := open(t, database, "", briefLease)
	f := b.followAgent()
	decided := time.Now()
	for _, name := range []string{"one poll", "another"} {
		a.add(newSession(t, name), "1")
		f.await(name, 1)
	}
	a.commit(newSession(t, "late"), stream.Commit{Events: drafts("1"), Time: decided})
	f.await("late", 1)
}

func TestNodeCutOffFromPostgres(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)

	t.Run("loses its lease and writes nothing", func(t *testing.T) {
		t.Parallel()
		database := server.NewDatabase(t)
		link, linked := testenv.LinkTo(t, database)
		a := open(t, linked, "", briefLease)
		b := open(t, database, "", briefLease)
		head, lease := a.take(newSession(t, "s"))
		link.Cut()
		late := stream.Commit{Events: drafts("late"), Holder: lease}
		if _, _, err := a.Append(head, late); !fault.Is(err, fault.Unavailable) {
			t.Errorf("during the cut: %v", err)
		}
		b.awaitAbandoned(head.Key)
		b.take(head)
		link.Restore()
		awaitEnd(t, lease)
		testenv.Eventually(t, "the late commit to be refused", func() bool {
			_, _, err := a.Append(head, late)
			return errors.Is(err, stream.ErrConflict)
		})
		if history := b.history(head.Key); !slices.Equal(history, []string{"start", "start"}) {
			t.Errorf("the log is %q", history)
		}
	})

	t.Run("takes up a lease whose commit seemed to fail", func(t *testing.T) {
		t.Parallel()
		database := server.NewDatabase(t)
		link, linked := testenv.LinkTo(t, database)
		a := open(t, linked, "", briefLease)
		b := open(t, database, "", briefLease)
		// A commit lands unanswered only on a connection that has made one before.
		for i := 1; ; i++ {
			head := newSession(t, time.Now().String())
			testenv.Eventually(t, "a commit", func() bool {
				head, _, _ = a.Append(head, stream.Commit{Events: drafts("x")})
				head = b.load(head.Key)
				return head.Seq > 1
			})
			link.Mute()
			_, lease, err := a.Append(head, stream.Commit{Events: drafts("start"), Index: stream.Index{LeaseToken: 99, Live: true}})
			if !fault.Is(err, fault.Unavailable) || lease != nil {
				t.Fatalf("got %v and the lease %v", err, lease)
			}
			link.Cut()
			link.Restore()
			if b.load(head.Key).LeaseToken == 99 {
				a.awaitAbandoned(head.Key)
				return
			}
			if i == 10 {
				t.Fatal("no commit landed")
			}
		}
	})
}
