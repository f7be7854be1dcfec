//go:build unix

package ops

import (
	"bytes"
	"os"
	"testing"

	"github.com/turnway/turnway/internal/test/testenv"
)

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
		for _, command := range [][]string{
			{"serve", "--listen", "127.0.0.1:0"},
			{"keys", "list"},
			{"doctor"},
			{"backup", "copy.db"},
			{"move", "postgres://" + freeAddress(t) + "/turnway"},
		} {
			turnway.expect(t, append(command, "--database", path), nil, 1, "version 999", "newer turnway")
			if !bytes.Equal(content(), before) {
				t.Fatalf("%s changed a newer database that was %s", command[0], state)
			}
		}
	}
}
