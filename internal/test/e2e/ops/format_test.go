//go:build unix

package ops

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/store/db"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

var keepFormat = flag.Bool("keep-format", false, "first add a sample database of the current format to testdata")

func TestStoredFormatsOpen(t *testing.T) {
	t.Parallel()
	if *keepFormat {
		keepSample(t, fmt.Sprintf("testdata/format-%03d", db.Format()))
	}
	files, _ := filepath.Glob("testdata/format-*.db")
	if len(files) == 0 {
		t.Fatal("testdata holds no database; run this test with -keep-format")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var s sample
			must(t, json.Unmarshal(read(t, strings.TrimSuffix(file, ".db")+".json"), &s))
			s.verify(t, write(t, testenv.SQLitePath(t), read(t, file)))
		})
	}
}

// keepSample replaces no database, as a released one must stay as it is.
func keepSample(t *testing.T, name string) {
	setup := sampleSetup(t, testenv.SQLitePath(t))
	n := gt.Start(t, setup)
	answers, err := json.MarshalIndent(fill(t, n, setup.Model), "", " ")
	must(t, err)
	must(t, n.Gateway.Shutdown(t.Context()))
	must(t, db.Backup(t.Context(), setup.Database, name+".db"))
	write(t, name+".json", append(answers, '\n'))
}

func newerFormatIsUntouched(t *testing.T, turnway binary) {
	const upgrade = `INSERT INTO schema_versions (version_id, is_applied) VALUES (999, TRUE)`
	for state, leave := range map[string]func(path string) string{
		"closed": func(path string) string {
			execute(t, path, upgrade)
			return path
		},
		"restored from a backup": func(path string) string {
			turnway.succeeds(t, "backup", "--database", path, path+".copy")
			execute(t, path+".copy", upgrade)
			return path + ".copy"
		},
		"left by a crash": func(path string) string {
			_, err := connect(t, path).Exec(upgrade)
			must(t, err)
			write(t, path+".copy-wal", read(t, path+"-wal"))
			return write(t, path+".copy", read(t, path))
		},
	} {
		path := testenv.SQLitePath(t)
		must(t, testenv.OpenDB(t, path).Close())
		path = leave(path)
		content := func() []byte {
			log, _ := os.ReadFile(path + "-wal")
			return append(read(t, path), log...)
		}
		before := content()
		for _, command := range [][]string{{"serve", "--listen", "127.0.0.1:0"}, {"keys", "list"}, {"doctor"}, {"backup", "copy.db"}, {"move", "postgres://" + freeAddress(t) + "/turnway"}} {
			turnway.expect(t, append(command, "--database", path), nil, 1, "version 999", "newer turnway")
			if !bytes.Equal(content(), before) {
				t.Fatalf("%s changed a newer database that was %s", command[0], state)
			}
		}
	}
}
