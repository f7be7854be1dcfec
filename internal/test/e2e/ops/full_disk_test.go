//go:build unix

package ops

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A filling is a node whose database runs out of room.
type filling struct {
	*gt.Process
	t       *testing.T
	turnway binary
	setup   gt.Setup
	metrics string
	sent    int
}

func startFilling(t *testing.T, turnway binary, database string, settings object) *filling {
	f := &filling{t: t, turnway: turnway, metrics: freeAddress(t)}
	settings["metricsListen"] = f.metrics
	settings["keys"] = []object{gt.User("ana")}
	settings["agents"] = []object{{"id": "shop", "owner": "ana"}}
	f.setup = gt.Setup{Database: database, Model: modeltest.Start(t), Config: settings}
	f.Process = gt.StartProcess(t, string(turnway), f.setup)
	return f
}

func (f *filling) create(session string) {
	f.Must(f.t, ana, "POST /shop/sessions", object{"sessionId": session})
}

func (f *filling) wantAnswer() {
	f.t.Helper()
	f.sent++
	if x := f.Interact(f.t, ana, ask("shop", fmt.Sprint("turn", f.sent), "Hello")); x.Reply() == "" {
		f.t.Fatalf("a turn got %v", x.Frames)
	}
}

// sendUntilRefused uses REST, which does not wait for a reply that may find no room.
func (f *filling) sendUntilRefused(session string) {
	f.t.Helper()
	for i := range 1000 {
		var text strings.Builder
		for n := i; text.Len() < 100_000; n += 7919 {
			fmt.Fprintf(&text, "%x ", n*n)
		}
		response := f.API(f.t, ana, "POST /shop/sessions/"+session+"/events", object{
			"type": "user_message", "data": object{"text": text.String()},
		})
		if response.Status < 300 {
			continue
		}
		if response.Status != http.StatusServiceUnavailable || !strings.Contains(string(response.Body), "disk is full") {
			f.t.Fatalf("the refusal is %d %s", response.Status, response.Body)
		}
		return
	}
	f.t.Fatal("no message was refused")
}

func (f *filling) readiness() gt.Response {
	response, _ := gt.Fetch(http.MethodGet, f.URL+"/readyz", nil, "")
	return response
}

func (f *filling) awaitReady() {
	f.t.Helper()
	testenv.Eventually(f.t, "readiness", func() bool { return f.readiness().Status == http.StatusOK })
	if m := scrape(f.t, f.metrics); m["turnway_database_full"] != 0 || m["turnway_database_writable"] != 1 {
		f.t.Error("the metrics still show trouble")
	}
}

// wantTroubleShown watches /readyz through two checks, and then looks at the other signs.
func (f *filling) wantTroubleShown() {
	f.t.Helper()
	for range 45 {
		if r := f.readiness(); r.Status != http.StatusServiceUnavailable || !strings.Contains(string(r.Body), "disk is full") {
			f.t.Fatalf("/readyz is %d %s", r.Status, r.Body)
		}
		time.Sleep(100 * time.Millisecond)
	}
	if m := scrape(f.t, f.metrics); m["turnway_database_full"] != 1 || m["turnway_database_writable"] != 0 {
		f.t.Error("the metrics show no trouble")
	}
	if !strings.Contains(f.Output(), `this node is not ready" error="the database's disk is full`) {
		f.t.Error("the log does not name the cause")
	}
	f.turnway.refuses(f.t, "its disk is full", "doctor", "--database", f.setup.Database)
}

func fullDisk(t *testing.T, turnway binary) {
	for name, test := range map[string]func(*testing.T, binary){
		"SQLite is given room":      sqliteIsGivenRoom,
		"a small session is erased": smallSessionIsErased,
		"a large session is erased": largeSessionIsErased,
		"retention after a start":   retentionAfterAStart,
		"a limit on file size":      fileSizeLimit,
		"PostgreSQL is given room":  postgresIsGivenRoom,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, turnway)
		})
	}
}

func sqliteIsGivenRoom(t *testing.T, turnway binary) {
	disk := testenv.MountDisk(t, 32)
	f := startFilling(t, turnway, disk.SQLitePath(), object{})
	f.wantAnswer()
	disk.Fill()
	testenv.Eventually(t, "readiness to go off with no traffic", func() bool { return f.readiness().Status != http.StatusOK })
	f.wantTroubleShown()
	disk.Free()
	f.awaitReady()
	f.wantAnswer()
	turnway.succeeds(t, "doctor", "--database", f.setup.Database)
}

func smallSessionIsErased(t *testing.T, turnway binary) {
	disk := testenv.MountDisk(t, 32)
	f := startFilling(t, turnway, disk.SQLitePath(), object{})
	f.create("small")
	f.create("large")
	disk.Fill()
	f.sendUntilRefused("large")
	f.Must(t, ana, "DELETE /shop/sessions/small", nil)
	f.wantAnswer()
	f.awaitReady()
}

// The session is all that fills the disk, and so is larger than the reserve. It happens twice.
func largeSessionIsErased(t *testing.T, turnway binary) {
	disk := testenv.MountDisk(t, 16)
	f := startFilling(t, turnway, disk.SQLitePath(), object{})
	for range 2 {
		f.create("large")
		f.Must(t, ana, "POST /shop/sessions/large/takeover", nil) // so that no turn runs
		f.Must(t, ana, "POST /shop/sessions/large/reply", object{"text": "a private matter"})
		f.sendUntilRefused("large")
		f.wantTroubleShown()
		f.Must(t, ana, "DELETE /shop/sessions/large", nil)
		f.wantAnswer()
		f.awaitReady()
		turnway.succeeds(t, "doctor", "--database", f.setup.Database)
	}

	f.Stop(os.Interrupt)
	if bytes.Contains(read(t, f.setup.Database), []byte("a private matter")) {
		t.Error("the erased text is still in the file")
	}
	const leftovers = `SELECT session FROM events WHERE session NOT IN (SELECT id FROM sessions)
		UNION SELECT session FROM unfinished_erasures`
	if left := column(t, connect(t, f.setup.Database), leftovers); len(left) > 0 {
		t.Errorf("parts of %v are left", left)
	}
}

func retentionAfterAStart(t *testing.T, turnway binary) {
	disk := testenv.MountDisk(t, 32)
	f := startFilling(t, turnway, disk.SQLitePath(), object{})
	f.wantAnswer()
	f.Stop(os.Interrupt)
	disk.Fill()
	turnway.refuses(t, "its disk is full", "doctor", "--database", f.setup.Database)

	f = startFilling(t, turnway, disk.SQLitePath(), object{"retention": "3s"})
	f.create("s")
	disk.Fill()
	testenv.Eventually(t, "the sessions to be erased", func() bool {
		return len(f.Must(t, ana, "GET /shop/sessions", nil).List("data")) == 0
	})
}

func fileSizeLimit(t *testing.T, turnway binary) {
	prlimit := testenv.Program(t, "prlimit")
	script := fmt.Sprintf("#!/bin/sh\nexec %s --fsize=%d %s \"$@\"\n", prlimit, 6<<20, turnway)
	limited := write(t, filepath.Join(t.TempDir(), "turnway"), []byte(script))
	must(t, os.Chmod(limited, 0o700))

	f := startFilling(t, binary(limited), testenv.SQLitePath(t), object{})
	f.create("large")
	f.Must(t, ana, "POST /shop/sessions/large/takeover", nil)
	f.sendUntilRefused("large")
	f.wantTroubleShown()
	f.Must(t, ana, "DELETE /shop/sessions/large", nil)
	f.wantAnswer()
	f.awaitReady()
}

// Only the database's own files are on the small disk, since PostgreSQL stops if its log has no room.
func postgresIsGivenRoom(t *testing.T, turnway binary) {
	disk := testenv.MountDisk(t, 24)
	folder := filepath.Join(disk.Dir, "tablespace")
	const nobody = 65534 // mounting takes root, and then PostgreSQL runs as this user
	must(t, os.Mkdir(folder, 0o700))
	must(t, os.Chown(folder, nobody, nobody))
	server := testenv.StartPostgres(t, "fsync=on").NewDatabase(t)
	execute(t, server, `CREATE TABLESPACE small LOCATION '`+folder+`'`)
	execute(t, server, `CREATE DATABASE small TABLESPACE small`)

	f := startFilling(t, turnway, strings.Replace(server, "/test1", "/small", 1), object{})
	f.create("large")
	f.create("small")
	disk.Fill()
	f.sendUntilRefused("large")
	f.Must(t, ana, "DELETE /shop/sessions/small", nil)
	f.wantTroubleShown()
	second := gt.Start(t, gt.Setup{Database: f.setup.Database, Config: object{"keys": []object{gt.User("ana")}}})
	late, err := gt.Fetch(http.MethodGet, second.URL+"/readyz", nil, "")
	if late.Status != http.StatusServiceUnavailable {
		t.Errorf("/readyz of a node that starts now is %d, %v", late.Status, err)
	}
	disk.Free()
	f.awaitReady()
	f.wantAnswer()
	turnway.succeeds(t, "doctor", "--database", f.setup.Database)
}
