package stream_test

import (
	"bytes"
	"database/sql"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func TestTrouble(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Parallel()
		for name, test := range map[string]func(*testing.T, string){
			"a rejected commit fails alone":           rejectedCommitFailsAlone,
			"a feed finds every lost erasure once":    feedFindsLostErasures,
			"a notice is unreadable, and then goes":   noticeIsUnreadable,
			"a start finishes an interrupted erasure": startFinishesErasure,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, fresh(t))
			})
		}
	})
}

func (n *node) exec(query string, args ...any) {
	n.t.Helper()
	if _, err := n.DB().Exec(n.t.Context(), query, args...); err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) count(table string) (rows int) {
	n.t.Helper()
	if _, err := n.DB().Row(n.t.Context(), `SELECT count(*) FROM `+table, nil, &rows); err != nil {
		n.t.Fatal(err)
	}
	return rows
}

func rejectedCommitFailsAlone(t *testing.T, database string) {
	a := open(t, database, "", noPolling)
	a.exec(`CREATE UNIQUE INDEX one_poison ON events (data) WHERE data = 'poison'`)
	a.add(newSession(t, "first"), "poison")

	var commits sync.WaitGroup
	for i := range 200 {
		commits.Go(func() {
			text := "fine"
			if i%20 == 0 {
				text = "poison"
			}
			_, _, err := a.Append(newSession(t, strconv.Itoa(i)), stream.Commit{Events: drafts(text)})
			if text == "fine" && err != nil || text == "poison" && !fault.Is(err, fault.Internal) {
				t.Errorf("a commit of %q got %v", text, err)
			}
		})
	}
	commits.Wait()
	if stored := a.count("sessions"); stored != 191 {
		t.Errorf("%d sessions were stored", stored)
	}
}

// The feed of a has too much news to hold, and that of b gets none.
func feedFindsLostErasures(t *testing.T, database string) {
	const sessions = 1100
	a := open(t, database, "", noPolling)
	b := open(t, database, "", briefLease)
	heads := make([]stream.Head, sessions)
	var commits sync.WaitGroup
	for i := range heads {
		commits.Go(func() { heads[i], _, _ = a.Append(newSession(t, strconv.Itoa(i)), stream.Commit{Events: drafts("1")}) })
	}
	commits.Wait()

	feeds := []*feedReader{a.followAgent(), b.followAgent()}
	if _, err := feeds[0].Next(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, head := range heads {
		a.erase(head)
	}
	for _, f := range feeds {
		for i := range sessions {
			f.await(strconv.Itoa(i), -1)
		}
	}

	for range 2 {
		feeds[1].woken.wait(t, "another poll")
		if changes, err := feeds[1].Next(t.Context()); len(changes) > 0 || err != nil {
			t.Fatalf("a later poll gave %d changes, %v", len(changes), err)
		}
	}
}

func noticeIsUnreadable(t *testing.T, database string) {
	a := open(t, database, "", noPolling)
	b := open(t, database, "", noPolling)
	index := stream.Index{Owner: "private-owner", Checkpoint: []byte("private-state")}
	head, _ := a.commit(newSession(t, "private-name"), stream.Commit{Events: drafts("1"), Index: index})
	a.erase(head)

	notices := 0
	err := a.DB().Rows(t.Context(), `SELECT * FROM erasure_notices`, nil, func(rows *sql.Rows) error {
		notices++
		var row [6][]byte
		err := rows.Scan(&row[0], &row[1], &row[2], &row[3], &row[4], &row[5])
		if bytes.Contains(bytes.Join(row[:], nil), []byte("private")) {
			t.Errorf("a notice holds %q", row)
		}
		return err
	})
	if notices != 2 || err != nil {
		t.Errorf("%d notices, %v; want one for each node", notices, err)
	}

	if err := b.close(); err != nil || a.count("erasure_notices") != 1 {
		t.Errorf("a node that stopped left its notice, %v", err)
	}
	a.exec(`UPDATE erasure_notices SET erased_at = $1`, time.Now().Add(-time.Hour).UnixMilli())
	open(t, database, "", noPolling)
	testenv.Eventually(t, "the old notice to be deleted", func() bool { return a.count("erasure_notices") == 0 })
}

func startFinishesErasure(t *testing.T, database string) {
	a := open(t, database, "", noPolling)
	tagged := stream.Commit{Events: []stream.Draft{{Type: "note", Data: []byte("1"), Tags: []string{"tag"}}}}
	a.commit(newSession(t, "kept"), tagged)
	head, _ := a.commit(newSession(t, "erased"), tagged)
	a.exec(`DELETE FROM sessions WHERE id = $1`, head.ID)
	a.exec(`INSERT INTO unfinished_erasures (session) VALUES ($1)`, head.ID)

	open(t, database, "", noPolling)
	testenv.Eventually(t, "the erasure to be finished", func() bool { return a.count("unfinished_erasures") == 0 })
	if a.count("events") != 1 || a.count("event_tags") != 1 {
		t.Errorf("%d events and %d tags are left, want those of the other session", a.count("events"), a.count("event_tags"))
	}
}
