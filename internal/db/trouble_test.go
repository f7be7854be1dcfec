package db_test

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/test/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestACallAtFaultIsNoOutage(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		d := testenv.OpenDB(t, fresh(t))
		write := func(query string, args ...any) error {
			_, err := d.Exec(t.Context(), query, args...)
			return err
		}
		read := func(query string) error {
			_, err := d.Row(t.Context(), query, nil, new(int))
			return err
		}
		inTx := d.Tx(t.Context(), func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, insertSetting, "database_id", "again")
			return err
		})

		for name, err := range map[string]error{
			"a repeated key":           write(insertSetting, "database_id", "again"),
			"a repeated key in a Tx":   inTx,
			"a null":                   write(insertSetting, "name", nil),
			"a missing parent":         write(`INSERT INTO outbox (session, seq) VALUES (1, 1)`),
			"a value of a wrong type":  write(`INSERT INTO knowledge_clock (id, tick) VALUES ('one', 1)`),
			"a value that is not sent": write(insertSetting, "name", make(chan int)),
			"bad syntax":               write(`UPSERT settings`),
			"a missing column":         read(`SELECT missing FROM settings`),
			"a row that does not fit":  read(`SELECT 'text'`),
		} {
			if !fault.Is(err, fault.Internal) || !db.IsRejected(err) {
				t.Errorf("%s: got %v, want INTERNAL", name, err)
			}
		}
		must(t, d.Trouble())
	})
}

// administer runs statements on a connection that may write even to a read-only database.
func administer(t *testing.T, target string, statements ...string) {
	t.Helper()
	conns, err := sql.Open("pgx", target+"&default_transaction_read_only=off")
	must(t, err)
	defer conns.Close()
	for _, statement := range statements {
		_, err := conns.Exec(statement)
		must(t, err)
	}
}

func setReadOnly(t *testing.T, target, value string) {
	administer(t, target, `ALTER SYSTEM SET default_transaction_read_only = `+value, `SELECT pg_reload_conf()`)
}

func hostOf(t *testing.T, target string) string {
	u, err := url.Parse(target)
	must(t, err)
	return u.Host
}

// openManyConnections leaves several in each of the pools.
func openManyConnections(t *testing.T, d *db.DB) {
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() { _, _ = d.Exec(t.Context(), `SELECT pg_sleep(0.1)`) })
		calls.Go(func() { _, _ = d.Row(t.Context(), `SELECT 1 FROM pg_sleep(0.1)`, nil, new(int)) })
	}
	calls.Wait()
}

func awaitCheck(t *testing.T, d *db.DB, what string, wanted func(trouble error) bool) {
	t.Helper()
	testenv.Eventually(t, what, func() bool {
		d.Check(t.Context())
		return wanted(d.Trouble())
	})
}

func isNil(err error) bool { return err == nil }

func TestADemotedServerIsLeft(t *testing.T) {
	t.Parallel()
	old := testenv.StartPostgres(t).NewDatabase(t)
	promoted := testenv.StartPostgres(t).NewDatabase(t)
	exec(t, testenv.OpenDB(t, promoted), insertSetting, "promoted", "yes")
	const onPromoted = `SELECT count(*) FROM settings WHERE name = 'promoted'`

	link, linked := testenv.LinkTo(t, old)
	behindProxy := testenv.OpenDB(t, linked)
	twoHosts := testenv.OpenDB(t, strings.Replace(old, hostOf(t, old), hostOf(t, old)+","+hostOf(t, promoted), 1))
	onlyReads := testenv.OpenDB(t, linked)
	for _, d := range []*db.DB{behindProxy, twoHosts, onlyReads} {
		openManyConnections(t, d)
	}

	setReadOnly(t, old, "on")
	awaitCheck(t, behindProxy, "the demotion to show", db.IsReadOnly)
	if _, err := behindProxy.Exec(t.Context(), `DELETE FROM nodes`); !fault.Is(err, fault.Unavailable) || !db.IsReadOnly(err) {
		t.Errorf("a write got %v", err)
	}
	if _, err := behindProxy.Row(t.Context(), onPromoted, nil, new(int)); !fault.Is(err, fault.Unavailable) {
		t.Errorf("a read of the demoted server got %v", err)
	}
	if _, err := db.Open(t.Context(), old); err == nil || !strings.Contains(err.Error(), "point the URL at the primary") {
		t.Errorf("a start got %v", err)
	}

	link.Redirect(hostOf(t, promoted))
	twoHosts.Check(t.Context())
	for _, d := range []*db.DB{behindProxy, twoHosts} {
		awaitCheck(t, d, "the recovery", isNil)
		exec(t, d, `DELETE FROM nodes`)
		if number(t, d, onPromoted) != 1 {
			t.Error("a reader stayed on the demoted server")
		}
	}
	testenv.Eventually(t, "readers to leave by themselves", func() bool { return number(t, onlyReads, onPromoted) == 1 })
}

func TestASilentFirstHostIsPassedOver(t *testing.T) {
	t.Parallel()
	target := testenv.StartPostgres(t).NewDatabase(t)
	link := testenv.StartLink(t, hostOf(t, target))
	d := testenv.OpenDB(t, strings.Replace(target, hostOf(t, target), link.Addr()+","+hostOf(t, target), 1))
	openManyConnections(t, d)
	link.Mute()
	d.Check(t.Context())
	if !fault.Is(d.Trouble(), fault.Unavailable) {
		t.Fatalf("the trouble is %v", d.Trouble())
	}
	exec(t, d, `DELETE FROM nodes`)
}

func TestPgBouncer(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t, "synchronous_commit=off")
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			direct := server.NewDatabase(t)
			target := testenv.ThroughPgBouncer(t, direct, mode)
			firstStartsRace(t, target)
			writesAreAllOrNothing(t, target)

			d := testenv.OpenDB(t, target)
			openManyConnections(t, d)
			const withSettings = `UPDATE knowledge_clock SET tick = $1
				WHERE current_setting('synchronous_commit') = 'on' AND current_setting('idle_in_transaction_session_timeout') = '5s'`
			for tick := range int64(20) {
				changed, err := d.Exec(t.Context(), withSettings, 2*tick)
				if err != nil || changed != 1 {
					t.Fatalf("a batch changed %d rows, %v", changed, err)
				}
				must(t, d.Tx(t.Context(), func(ctx context.Context, tx *sql.Tx) error {
					_, err := tx.ExecContext(ctx, withSettings, 2*tick+1)
					return err
				}))
				if number(t, d, `SELECT tick FROM knowledge_clock`) != 2*tick+1 {
					t.Fatal("a transaction lacked its settings")
				}
			}

			const leftBehind = `SELECT (SELECT count(*) FROM pg_prepared_statements)
				+ (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'
					AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
				+ (SELECT count(*) WHERE current_setting('synchronous_commit') = 'on')`
			if number(t, d, leftBehind) != 0 {
				t.Error("a statement, a lock or a setting was left in the pooler's session")
			}
		})
	}

	t.Run("statement", func(t *testing.T) {
		_, err := db.Open(t.Context(), testenv.ThroughPgBouncer(t, server.NewDatabase(t), "statement"))
		if !errors.Is(err, db.ErrStatementPooling) {
			t.Errorf("got %v", err)
		}
	})
}
