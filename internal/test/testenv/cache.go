package testenv

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// WithCache calls use with a folder that outlasts the test run, for files that are slow to make.
// Each name and key has a folder of its own, which one test of one package uses at a time.
//
// The folders are under turnway-test in the user's cache folder, and are safe to delete.
func WithCache(t testing.TB, name string, key []string, use func(folder string)) {
	t.Helper()
	root, err := os.UserCacheDir()
	must(t, err)
	digest := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	folder := filepath.Join(root, "turnway-test", fmt.Sprintf("%s-%x", name, digest[:6]))
	must(t, os.MkdirAll(folder, 0o700))

	lockFile, err := os.OpenFile(filepath.Join(folder, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	must(t, err)
	defer lockFile.Close()
	must(t, lock(lockFile))
	use(folder)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
