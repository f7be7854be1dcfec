//go:build unix

// Package ops tests what an operator does: the commands of the real binary, the
// files in deploy/, and a node under lasting load.
package ops

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const (
	repository = "../../../../"
	deploy     = repository + "deploy/"
)

type object = gt.Object

var ana = gt.KeyOf("ana")

func TestMain(m *testing.M) {
	testenv.Parallelism(8)
	m.Run()
}

// A binary is the path of the turnway command.
type binary string

// TestBinary holds every test of the command, so that it is linked once.
func TestBinary(t *testing.T) {
	t.Parallel()
	turnway := binary(gt.Build(t))
	for name, test := range map[string]func(*testing.T, binary){
		"backup":            backupIsRestored,
		"backup refusals":   backupRefusals,
		"newer format":      newerFormatIsUntouched,
		"move":              moves,
		"doctor":            doctorFindsFaults,
		"full disk":         fullDisk,
		"examples":          examplesAreValid,
		"monitoring":        monitoringNamesRealMetrics,
		"rolling restart":   rollingRestartLosesNothing,
		"soak":              soak,
		"first steps":       firstStepsAreGuided,
		"schemas":           checkKnowsProvidersSchemas,
		"long conversation": longConversation,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, turnway)
		})
	}
}

// expect runs a command in an empty folder, and checks its exit status and that
// it printed each of the texts.
func (b binary) expect(t *testing.T, args, env []string, status int, texts ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*testenv.Timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, string(b), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = gt.Environ(env...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("turnway %v: %v, want the status %d\n%s", args, err, status, output)
	}
	for _, text := range texts {
		if !bytes.Contains(output, []byte(text)) {
			t.Errorf("turnway %v did not say %q:\n%s", args, text, output)
		}
	}
	return string(output)
}

func (b binary) succeeds(t *testing.T, args ...string) {
	t.Helper()
	b.expect(t, args, nil, 0)
}

func (b binary) refuses(t *testing.T, why string, args ...string) {
	t.Helper()
	b.expect(t, args, nil, 1, why)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// connect opens a database as another program would.
func connect(t *testing.T, target string) *sql.DB {
	t.Helper()
	driver := "sqlite"
	if strings.HasPrefix(target, "postgres://") {
		driver = "pgx"
	}
	d, err := sql.Open(driver, target)
	must(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func execute(t *testing.T, target, statements string) {
	t.Helper()
	d := connect(t, target)
	_, err := d.Exec(statements)
	must(t, err)
	must(t, d.Close())
}

// column reads a query of one column.
func column(t *testing.T, d *sql.DB, query string, args ...any) (all []string) {
	t.Helper()
	rows, err := d.Query(query, args...)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		must(t, rows.Scan(&text))
		all = append(all, text)
	}
	must(t, rows.Err())
	return all
}

func freeAddress(t *testing.T) string { return "127.0.0.1:" + strconv.Itoa(testenv.FreePort(t)) }

// ask gives the prompt as its own mid.
func ask(agent, session, prompt string) object {
	return object{"agentId": agent, "convoId": session, "prompt": prompt, "actionMetadata": object{"mid": prompt}}
}

// scrape returns a node's metrics, each summed over its labels.
func scrape(t *testing.T, address string) map[string]float64 {
	t.Helper()
	response, err := gt.Fetch(http.MethodGet, fmt.Sprintf("http://%s/metrics", address), nil, "")
	must(t, err)
	metrics := map[string]float64{}
	for line := range strings.Lines(string(response.Body)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
			name, _, _ := strings.Cut(fields[0], "{")
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			must(t, err)
			metrics[name] += value
		}
	}
	return metrics
}
