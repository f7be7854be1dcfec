package stream_test

import (
	"errors"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func sessionIsFoundByID(t *testing.T, a, b *node) {
	head := a.add(newSession(t, "s"), "one", "two")
	found, err := b.LoadByID(t.Context(), head.ID)
	if err != nil || found.Key != head.Key || found.Seq != 2 {
		t.Fatalf("found %+v, %v", found, err)
	}
	head = b.add(found, "three")

	a.erase(head)
	a.add(newSession(t, "s"), "another session with the same key")
	if _, err := b.LoadByID(t.Context(), head.ID); !errors.Is(err, stream.ErrErased) {
		t.Errorf("the ID of an erased session gave %v", err)
	}
}

func waitingSessionsAreCounted(t *testing.T, a, b *node) {
	status := t.Name() // the other contracts share the database
	want := func(wantCount int, wantSince time.Time) {
		t.Helper()
		count, since, err := b.CountWaiting(t.Context(), status, "question")
		if err != nil || count != wantCount || !since.Equal(wantSince) {
			t.Errorf("got %d since %v, %v; want %d since %v", count, since, err, wantCount, wantSince)
		}
	}
	want(0, time.Time{})

	now := time.Now().Truncate(time.Millisecond)
	waiting := stream.Index{Status: status, WakeAt: now.Add(time.Hour)}
	add := func(base stream.Head, eventType string, age time.Duration, index stream.Index) stream.Head {
		head, _ := a.commit(base, stream.Commit{Events: []stream.Draft{{Type: eventType}}, Time: now.Add(-age), Index: index})
		return head
	}
	longest := add(newSession(t, "longest"), "question", 9*time.Second, waiting)
	longest = add(longest, "question", 5*time.Second, waiting)
	add(longest, "note", time.Second, waiting)
	add(newSession(t, "recent"), "question", 2*time.Second, waiting)
	add(newSession(t, "no wake"), "question", time.Minute, stream.Index{Status: status})
	add(newSession(t, "other status"), "question", time.Minute, stream.Index{WakeAt: waiting.WakeAt})
	want(2, now.Add(-5*time.Second))
}

func cleanupsSpareLiveSession(t *testing.T, a, b *node) {
	cleanup := func(stream.Key) []db.Statement {
		return []db.Statement{{SQL: `DELETE FROM settings WHERE name = $1`, Args: []any{t.Name()}}}
	}
	cleansUp := func(head stream.Head) bool {
		t.Helper()
		if _, err := a.DB().Setting(t.Context(), t.Name(), "kept"); err != nil {
			t.Fatal(err)
		}
		b.erase(head, cleanup)
		value, err := a.DB().Setting(t.Context(), t.Name(), "deleted")
		if err != nil {
			t.Fatal(err)
		}
		return value == "deleted"
	}

	absent := newSession(t, "s")
	head := a.add(absent, "one")
	if cleansUp(absent) {
		t.Error("the cleanup ran though the session had been created meanwhile")
	}
	if !cleansUp(head) {
		t.Error("the cleanup did not run with the erasure")
	}
	if _, err := a.DB().Exec(t.Context(), `DELETE FROM settings WHERE name = $1`, t.Name()); err != nil {
		t.Fatal(err)
	}
	if !cleansUp(absent) {
		t.Error("the cleanup did not run for a session that does not exist")
	}
}

func TestRunningNodesAreCounted(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		database := fresh(t)
		want := func(want int) {
			t.Helper()
			if running, err := stream.RunningNodes(t.Context(), database); err != nil || running != want {
				t.Errorf("got %d nodes, %v; want %d", running, err, want)
			}
		}

		a := open(t, database, "", noPolling)
		b := open(t, database, "", noPolling)
		want(2)

		if err := b.close(); err != nil {
			t.Fatal(err)
		}
		want(1)

		if _, err := a.DB().Exec(t.Context(), `UPDATE nodes SET expires_at = 0`); err != nil {
			t.Fatal(err)
		}
		want(0)
	})
}
