package testenv

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A PostgresPair is a primary and its synchronous standby: a commit returns only once both have it.
// Each server keeps its address when they change roles.
type PostgresPair struct {
	Primary *Postgres
	Standby *Postgres
	t       testing.TB
}

// StartPostgresPair starts two empty servers as a pair.
func StartPostgresPair(t testing.TB) *PostgresPair {
	t.Helper()
	return PairPostgres(t, StartPostgres(t), StartPostgres(t))
}

// PairPostgres makes a pair of two running servers. The standby's data is replaced.
func PairPostgres(t testing.TB, primary, standby *Postgres) *PostgresPair {
	t.Helper()
	// The standby inherits these with its copy of the data.
	must(t, primary.exec("ALTER SYSTEM SET synchronous_standby_names = 'standby'"))
	must(t, primary.exec("ALTER SYSTEM SET wal_keep_size = '16MB'"))
	must(t, primary.exec("ALTER SYSTEM SET wal_retrieve_retry_interval = '100ms'"))
	must(t, primary.exec("SELECT pg_reload_conf()"))

	p := &PostgresPair{Primary: primary, Standby: standby, t: t}
	p.Rejoin()
	return p
}

// NewDatabase creates an empty database. Its URL names both servers, the present primary first,
// and does not ask for the one that takes writes.
func (p *PostgresPair) NewDatabase(t testing.TB) string {
	t.Helper()
	return strings.Replace(p.Primary.NewDatabase(t), p.Primary.Addr(), p.Primary.Addr()+","+p.Standby.Addr(), 1)
}

// Failover is Promote and then Rejoin. It can be repeated.
func (p *PostgresPair) Failover() {
	p.t.Helper()
	p.Promote()
	p.Rejoin()
}

// Promote crashes the primary and promotes the standby, and the two fields change places.
// The new primary has no standby, so its commits wait for Rejoin.
func (p *PostgresPair) Promote() {
	p.t.Helper()
	p.Primary.Stop()
	must(p.t, p.Standby.exec("SELECT pg_promote(wait => false)"))
	EventuallyEvery(p.t, serverInterval, "the standby to be promoted", func() bool { return p.Standby.holds("NOT pg_is_in_recovery()") })
	p.Standby.databases.Store(p.Primary.databases.Load())
	p.Primary, p.Standby = p.Standby, p.Primary
}

// Rejoin starts the standby, read-only, from a new copy of the primary's data, and waits until it is synchronous.
func (p *PostgresPair) Rejoin() {
	p.t.Helper()
	p.Standby.Stop()
	must(p.t, os.RemoveAll(p.Standby.data))

	source := fmt.Sprintf("host=127.0.0.1 port=%d user=turnway sslmode=disable", p.Primary.port)
	backup := p.Standby.program("pg_basebackup", "-d", source, "-D", p.Standby.data, "--checkpoint=fast", "--no-sync", "--no-manifest")
	if output, err := backup.CombinedOutput(); err != nil {
		p.t.Fatalf("pg_basebackup: %v\n%s", err, output)
	}
	must(p.t, os.WriteFile(p.Standby.data+"/standby.signal", nil, 0o644))

	p.Standby.upstream = source + " application_name=standby"
	p.Standby.Start()
	p.WaitForStandby()
}

// WaitForStandby waits until the standby is synchronous again, as after a restart of either server.
func (p *PostgresPair) WaitForStandby() {
	p.t.Helper()
	EventuallyEvery(p.t, serverInterval, "the standby to be synchronous", func() bool {
		return p.Primary.holds("EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming')")
	})
}
