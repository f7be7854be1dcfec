//go:build unix

package ops

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/turnway/turnway/internal/db"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

var recordReleases = flag.Bool("record-releases", false, "first record the databases that testdata lacks of the releases in .ci/releases")

// TestStoredFormatsOpen opens each database in testdata, and requires one of each kind from every release.
func TestStoredFormatsOpen(t *testing.T) {
	t.Parallel()
	for _, r := range releases(t) {
		if *recordReleases {
			r.record(t)
		}
		for _, file := range []string{r.sqliteFile(), r.postgresFile()} {
			if !exists(file) {
				t.Errorf("the release %s lacks %s; run this test with -record-releases", r.commit, file)
			}
		}
	}

	eachStored(t, "testdata/format-*.db", func(t *testing.T, content []byte) string {
		return write(t, testenv.SQLitePath(t), content)
	})
	eachStored(t, "testdata/format-*.sql", func(t *testing.T, dump []byte) string {
		url := testenv.StartPostgres(t).NewDatabase(t)
		execute(t, url, string(dump))
		return url
	})
}

// eachStored verifies the sample in each matching file. restore makes a database of the file's content.
func eachStored(t *testing.T, pattern string, restore func(t *testing.T, content []byte) (database string)) {
	files, err := filepath.Glob(pattern)
	must(t, err)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			var s sample
			must(t, json.Unmarshal(read(t, answersFile(file)), &s))
			s.verify(t, restore(t, read(t, file)))
		})
	}
}

// answersFile holds what the API said about the sample in a stored database.
func answersFile(database string) string {
	return strings.TrimSuffix(database, filepath.Ext(database)) + ".json"
}

// A release is a line of .ci/releases.
type release struct {
	format int
	commit string
}

func releases(t *testing.T) (all []release) {
	for line := range strings.Lines(string(read(t, repository+".ci/releases"))) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		var r release
		if _, err := fmt.Sscanf(line, "%d %s", &r.format, &r.commit); err != nil || len(r.commit) != 40 {
			t.Fatalf(".ci/releases: want a format and a full commit id, got %q", line)
		}
		all = append(all, r)
	}
	if len(all) == 0 {
		t.Fatal(".ci/releases lists no release")
	}
	return all
}

func (r release) sqliteFile() string {
	return fmt.Sprintf("testdata/format-%03d-%.7s-sqlite.db", r.format, r.commit)
}

func (r release) postgresFile() string {
	return fmt.Sprintf("testdata/format-%03d-%.7s-postgres.sql", r.format, r.commit)
}

// record has the release's own binary write the databases that are missing. It replaces none.
func (r release) record(t *testing.T) {
	if exists(r.sqliteFile()) && exists(r.postgresFile()) {
		return
	}
	turnway := r.build(t)

	if !exists(r.sqliteFile()) {
		path := testenv.SQLitePath(t)
		r.writeSample(t, turnway, path, answersFile(r.sqliteFile()))
		write(t, r.sqliteFile(), read(t, path))
	}
	if !exists(r.postgresFile()) {
		url := testenv.StartPostgres(t).NewDatabase(t)
		r.writeSample(t, turnway, url, answersFile(r.postgresFile()))
		write(t, r.postgresFile(), dumpPostgres(t, url))
	}
}

func (r release) build(t *testing.T) (turnway string) {
	source := t.TempDir()
	run(t, repository, "git", "archive", "--output", filepath.Join(source, "source.tar"), r.commit)
	run(t, source, "tar", "-xf", "source.tar")
	run(t, source, "go", "build", "-buildvcs=false", "-o", "turnway", "./cmd/turnway")
	return filepath.Join(source, "turnway")
}

// writeSample fills a database through a server, stops the server, and saves its answers.
func (r release) writeSample(t *testing.T, turnway, database, answersPath string) {
	setup := sampleSetup(t, database)
	server := gt.StartProcess(t, turnway, setup)
	answers, err := json.MarshalIndent(fill(t, &server.Node, setup.Model), "", " ")
	must(t, err)
	if status := server.Stop(syscall.SIGTERM); status != 0 {
		t.Fatalf("the release %s exited with %d", r.commit, status)
	}
	if !db.IsPostgres(database) && exists(database+"-wal") {
		t.Fatalf("the release %s left part of its database in a write-ahead log", r.commit)
	}

	conn := connect(t, database)
	format := column(t, conn, `SELECT max(version_id) FROM schema_versions`)[0]
	must(t, conn.Close())
	if format != fmt.Sprint(r.format) {
		t.Fatalf(".ci/releases gives %s the format %d, and it writes %s", r.commit, r.format, format)
	}
	write(t, answersPath, append(answers, '\n'))
}

// psqlOnly matches the lines of a dump that only psql, or only a newer server, would accept.
var psqlOnly = regexp.MustCompile(`(?m)^(\\restrict|\\unrestrict|SET transaction_timeout) .*\n`)

// dumpPostgres returns plain SQL that makes the database again.
func dumpPostgres(t *testing.T, url string) []byte {
	pgDump := testenv.Program(t, "pg_dump", "/usr/lib/postgresql/*/bin")
	return psqlOnly.ReplaceAll(run(t, ".", pgDump, "--inserts", "--no-owner", url), nil)
}

// run returns the standard output of a program that has to succeed.
func run(t *testing.T, folder, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = folder
	cmd.Stderr = t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	return output
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
