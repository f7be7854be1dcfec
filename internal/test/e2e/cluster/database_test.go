//go:build unix

package cluster

import (
	"database/sql"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func readiness(n *gt.Node) gt.Response {
	response, _ := gt.Fetch(http.MethodGet, n.URL+"/readyz", nil, "")
	return response
}

func awaitStatus(t *testing.T, n *gt.Node, status int) {
	t.Helper()
	testenv.Eventually(t, http.StatusText(status)+" from /readyz", func() bool { return readiness(n).Status == status })
}

// administer runs statements as another program would, even on a database that is set to read-only.
func administer(t *testing.T, database string, statements ...string) {
	t.Helper()
	conns, err := sql.Open("pgx", database+"&default_transaction_read_only=off")
	if err != nil {
		t.Fatal(err)
	}
	defer conns.Close()
	for _, statement := range statements {
		if _, err := conns.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
}

// The URL names both servers. The old primary returns as a standby, and is still the first.
func databaseFailsOver(t *testing.T, c *cluster) {
	pair := testenv.StartPostgresPair(t)
	direct := pair.Primary.NewDatabase(t)
	c.Database = strings.Replace(direct, pair.Primary.Addr(), pair.Primary.Addr()+","+pair.Standby.Addr(), 1)
	n := c.node()
	gate := c.hold()
	begin(t, n, ask("hello"))

	administer(t, direct, `ALTER SYSTEM SET default_transaction_read_only = on`, `SELECT pg_reload_conf()`)
	testenv.Eventually(t, "/readyz to name the cause", func() bool {
		response := readiness(n)
		return response.Status == http.StatusServiceUnavailable && strings.Contains(response.Body.Text("error.message"), "read-only")
	})
	gate.Release()
	want(t, "a request", n.Interact(t, ana, ask("refused")).ErrorCode(), "UNAVAILABLE")

	pair.Failover()
	awaitStatus(t, n, http.StatusOK)
	wantReply(t, n.Interact(t, ana, ask("hello")), wholeReply)
	wantReply(t, n.Interact(t, ana, ask("again")), modeltest.DefaultText)
}

func turnsPassThroughPgBouncer(t *testing.T, c *cluster) {
	c.Database = testenv.ThroughPgBouncer(t, c.Database, "transaction")
	nodes := []*gt.Node{c.node(), c.node()}
	var turns sync.WaitGroup
	for i, name := range strings.Fields("a b c d e f g h") {
		turns.Go(func() {
			wantReply(t, nodes[i%2].Interact(t, ana, askAgent("support", name, "hello")), modeltest.DefaultText)
			wantReply(t, nodes[1-i%2].Interact(t, ana, askAgent("support", name, "again")), modeltest.DefaultText)
		})
	}
	turns.Wait()
	nodes[0].Must(t, ana, "DELETE /support/sessions/a", nil)
	want(t, "the sessions left", len(nodes[1].Must(t, ana, "GET /support/sessions", nil).List("data")), 7)
}

func rejectedWriteIsNoOutage(t *testing.T, c *cluster) {
	n := c.node()
	administer(t, c.Database, `ALTER TABLE events ADD CHECK (data NOT LIKE '%forbidden%')`)
	want(t, "a rejected message", n.Interact(t, ana, ask("forbidden")).ErrorCode(), "INTERNAL")
	c.Model.Script(modeltest.Text("A forbidden reply."))
	want(t, "a rejected reply", n.Interact(t, ana, askAgent("support", "other", "hello")).ErrorCode(), "INTERNAL")
	want(t, "the model's calls", len(c.Model.Requests()), 1)
	want(t, "readiness", readiness(n).Status, http.StatusOK)
	wantReply(t, n.Interact(t, ana, ask("hello")), modeltest.DefaultText)
}

// A lock on the agents holds up every reader of the node, and then its writes fail.
func readinessWaitsForNoReader(t *testing.T, c *cluster) {
	n := c.node()
	n.Must(t, ana, "POST /agents", object{"id": "stored"})
	n.Watch(t, ana, "stored", "")
	locker, err := sql.Open("pgx", c.Database)
	if err != nil {
		t.Fatal(err)
	}
	defer locker.Close()
	lock, err := locker.Begin()
	if err == nil {
		_, err = lock.Exec(`LOCK TABLE agents, api_keys`)
	}
	if err != nil {
		t.Fatal(err)
	}

	var requests sync.WaitGroup
	defer requests.Wait()
	defer func() { _ = lock.Rollback() }()
	for range 30 {
		requests.Go(func() { _, _ = n.TryAPI(t, ana, "GET /agents", nil) })
	}
	for range 30 {
		time.Sleep(250 * time.Millisecond)
		want(t, "readiness while readers wait", readiness(n).Status, http.StatusOK)
	}

	administer(t, c.Database, `ALTER TABLE settings RENAME TO gone`)
	awaitStatus(t, n, http.StatusServiceUnavailable)
}

func lostErasureReachesWatchers(t *testing.T, c *cluster) {
	c.Redis = "" // so all news is lost
	a := c.node()
	b := c.node()
	for _, name := range []string{"s", "reused"} {
		a.Must(t, ana, "POST /support/sessions", object{"sessionId": name})
	}
	a.Must(t, bo, "POST /support/sessions", object{"sessionId": "of-bo"})
	// A checkpoint of another release cannot be rebuilt once its log is gone.
	administer(t, c.Database, `UPDATE sessions SET checkpoint = regexp_replace(checkpoint, '"v":\d+', '"v":1') WHERE name = 's'`)
	editor := b.Watch(t, ana, "support", "")
	viewer := b.Watch(t, bo, "support", "")

	a.Must(t, ana, "DELETE "+sessionRoute, nil)
	want(t, "the editor's notice", editor.Until("erased").Text("sessionId"), "s")

	a.Must(t, ana, "DELETE /support/sessions/reused", nil)
	b.Must(t, ana, "POST /support/sessions", object{"sessionId": "reused"})
	want(t, "the late notice", editor.Until("erased").Text("sessionId"), "reused")
	want(t, "the summary after it", editor.Until("session").Text("session.sessionId"), "reused")

	a.Must(t, bo, "DELETE /support/sessions/of-bo", nil)
	want(t, "the viewer's first notice", viewer.Until("erased").Text("sessionId"), "of-bo")
}
