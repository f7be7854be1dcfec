//go:build unix

package ops

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func backupIsRestored(t *testing.T, turnway binary) {
	setup := sampleSetup(t, testenv.SQLitePath(t))
	server := gt.StartProcess(t, string(turnway), setup)
	s := fill(t, &server.Node, setup.Model)

	server.Must(t, ana, "POST /agents", object{"id": "busy"})
	var answered atomic.Int64
	var done atomic.Bool
	var load sync.WaitGroup
	stop := func() { done.Store(true); load.Wait() }
	defer stop()
	load.Go(func() {
		for i := 0; i < 5000 && !done.Load(); i++ {
			if x := server.Interact(t, ana, ask("busy", "s", "message "+strconv.Itoa(i))); x.Code != 1000 {
				t.Errorf("a turn during the backup ended with %d: %s", x.Code, x.Last("error"))
				return
			}
			answered.Add(1)
		}
	})
	testenv.Eventually(t, "the load to begin", func() bool { return answered.Load() >= 3 })
	before := int(answered.Load())
	backup := filepath.Join(t.TempDir(), "100% of it?.db")
	turnway.succeeds(t, "backup", "--database", setup.Database, backup)
	stop()
	files, _ := os.ReadDir(filepath.Dir(backup))
	if info, err := os.Stat(backup); err != nil || info.Mode().Perm() != 0o600 || len(files) != 1 {
		t.Errorf("want one private file, got %v: %v, %v", files, info, err)
	}

	// The steps of docs/operations.md, after a crash.
	server.Must(t, ana, "POST /agents", object{"id": "later"})
	server.Stop(os.Kill)
	must(t, os.Remove(setup.Database+"-wal"))
	must(t, os.Remove(setup.Database+"-shm"))
	write(t, setup.Database, read(t, backup))
	server.Start()
	testenv.Eventually(t, "a turn that the backup caught running to be finished", func() bool {
		events := server.Events(t, ana, "busy", "s")
		return events[len(events)-1].Type() == "agent_message"
	})
	server.Stop(os.Interrupt)
	restored := s.verify(t, setup.Database)
	if replies := len(gt.OfType(restored.Events(t, ana, "busy", "s"), "agent_message")); replies < before {
		t.Errorf("%d turns were answered before the backup, and it holds %d", before, replies)
	}
	if status := restored.API(t, ana, "GET /agents/later", nil).Status; status != 404 {
		t.Errorf("an agent made after the backup gives %d", status)
	}
}

func backupRefusals(t *testing.T, turnway binary) {
	path := testenv.SQLitePath(t)
	folder := t.TempDir()
	must(t, testenv.OpenDB(t, path).Close())
	before := read(t, path)
	backup := filepath.Join(folder, "backup.db")
	turnway.refuses(t, "exists already", "backup", "--database", path, path)
	turnway.refuses(t, "there is no turnway.db", "backup", backup)
	turnway.refuses(t, "missing: no such file", "backup", "--database", path, filepath.Join(folder, "missing", "backup.db"))
	turnway.refuses(t, "pg_dump", "backup", "--database", "postgres://"+freeAddress(t)+"/turnway", backup)
	turnway.refuses(t, "not a database", "backup", "--database", write(t, path+".txt", bytes.Repeat([]byte("text\n"), 100)), backup)
	turnway.refuses(t, "not a Turnway database", "backup", "--database", write(t, path+".empty", nil), backup)
	turnway.refuses(t, "malformed", "backup", "--database", damagedCopy(t, path), backup)
	if left, _ := os.ReadDir(folder); len(left) > 0 || !bytes.Equal(read(t, path), before) {
		t.Errorf("the refusals changed the database, or left %v", left)
	}
}

// damagedCopy overwrites the first page of the events.
func damagedCopy(t *testing.T, path string) string {
	const pageBytes = 4096
	d := connect(t, path)
	page, err := strconv.Atoi(column(t, d, `SELECT rootpage FROM sqlite_schema WHERE name = 'events'`)[0])
	must(t, err)
	must(t, d.Close())
	content := read(t, path)
	copy(content[(page-1)*pageBytes:], bytes.Repeat([]byte{0xff}, pageBytes))
	return write(t, path+".damaged", content)
}
