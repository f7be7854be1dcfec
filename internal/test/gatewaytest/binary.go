package gatewaytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/base/testhook"
	"github.com/turnway/turnway/internal/test/testenv"
)

const commandPackage = "github.com/turnway/turnway/cmd/turnway"

// Build returns the path of the turnway command, built from the current source with the flags in GOFLAGS.
//
// All packages and all runs share one binary, which the go command links again only when it is out of date.
// That check takes about a second, so call Build once for a test and its subtests.
func Build(t testing.TB) string {
	t.Helper()
	dependOnSource(t)

	var path string
	testenv.WithCache(t, "binary", []string{os.Getenv("GOFLAGS")}, func(folder string) {
		shared := filepath.Join(folder, "turnway")
		runGo(t, "build", "-buildvcs=false", "-ldflags=-s -w "+testhook.LinkerFlag, "-o", shared, commandPackage)

		// A hard link keeps this version for the test, even if another checkout replaces the shared file.
		own, err := os.MkdirTemp(folder, "in-use-")
		must(t, err)
		t.Cleanup(func() { _ = os.RemoveAll(own) })
		path = filepath.Join(own, "turnway")
		must(t, os.Link(shared, path))
	})
	return path
}

// dependOnSource opens each folder of the command's source. The go command reuses a test's result until
// a package that the test imports, or a file or folder that it opened, has changed; and no test imports the command.
func dependOnSource(t testing.TB) {
	const ownFolders = `{{if and .Module .Module.Main}}{{.Dir}}{{end}}`
	for folder := range strings.Lines(runGo(t, "list", "-buildvcs=false", "-deps", "-f", ownFolders, commandPackage)) {
		_, err := os.ReadDir(strings.TrimSuffix(folder, "\n"))
		must(t, err)
	}
}

func runGo(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, stderr.String())
	}
	return string(output)
}

// Environ is an environment for the binary that holds these variables and none of the developer's.
func Environ(variables ...string) []string {
	// By default the race detector sleeps for a second before each exit.
	return append([]string{"GORACE=atexit_sleep_ms=0"}, variables...)
}

// Lease is a variable for StartProcess. Other nodes take over the turns of that process
// once it has been silent for this long, instead of for 8 s.
func Lease(timeout time.Duration) string {
	return testhook.LeaseTimeoutVariable + "=" + timeout.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
