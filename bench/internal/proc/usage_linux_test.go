package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestSinceCountsNewThreadsAndIgnoresEndedOnes(t *testing.T) {
	if got := (Reading{"kept": 30, "new": 5}).Since(Reading{"kept": 10, "ended": 100}); got != 25 {
		t.Errorf("Since = %d, want 25", got)
	}
}

// PostgreSQL does its work in child processes.
func TestCPUIncludesChildren(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-c", "(: > started; exec cat); :")
	cmd.Dir = dir
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	p, err := Start(t.Context(), cmd, dir, func() error {
		_, err := os.Stat(filepath.Join(dir, "started"))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if reading, err := p.CPU(); err != nil || len(reading) != 2 {
		t.Errorf("CPU = %v, %v; want the shell and its child", reading, err)
	}
	p.Stop()
	if _, err := p.CPU(); err == nil {
		t.Error("a process that has ended was read without an error")
	}
}
