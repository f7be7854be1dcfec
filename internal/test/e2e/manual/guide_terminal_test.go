//go:build unix

package manual

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// A terminal is one bash process in an empty folder. Variables, functions and background
// jobs last from one step to the next, as they do for a guide's reader.
type terminal struct {
	t *testing.T
	// folder is the reader's working folder.
	folder string
	// programs is the folder that comes first on the PATH.
	programs string
	// outputFile collects the standard output and standard error of every command.
	outputFile string
	// checkedBytes counts the output that earlier steps have accounted for.
	checkedBytes int
	input        io.Writer
	exited       chan struct{}
}

// openTerminal starts a shell that has turnway on its PATH, and only these other variables.
// The shell exits at the first command that fails.
func openTerminal(t *testing.T, env ...string) *terminal {
	term := &terminal{
		t:          t,
		folder:     t.TempDir(),
		programs:   t.TempDir(),
		outputFile: filepath.Join(t.TempDir(), "output"),
		exited:     make(chan struct{}),
	}
	term.install("turnway", gt.Build(t))

	output, err := os.Create(term.outputFile)
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()

	shell := exec.Command(testenv.Program(t, "bash"), "-e", "-u", "-o", "pipefail")
	shell.Dir = term.folder
	shell.Env = append(env, "PATH="+term.programs+":"+os.Getenv("PATH"), "HOME="+term.folder)
	shell.Stdout = output
	shell.Stderr = output
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	term.input, err = shell.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := shell.Start(); err != nil {
		t.Fatal(err)
	}

	go func() {
		_ = shell.Wait() // run reports an early exit
		close(term.exited)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) // the group holds the background jobs too
		<-term.exited
		if t.Failed() {
			term.showLogs()
		}
	})
	return term
}

// install puts a program on the terminal's PATH.
func (term *terminal) install(name, program string) {
	if err := os.Symlink(program, filepath.Join(term.programs, name)); err != nil {
		term.t.Fatal(err)
	}
}

// save writes a file in the reader's folder.
func (term *terminal) save(file, content string) {
	saveFile(term.t, filepath.Join(term.folder, file), content)
}

// run fails the test unless the commands succeed and print the output that the guide shows.
// It also waits for the output of a job that they start in the background.
func (term *terminal) run(commands, shown string) {
	term.t.Helper()
	doneFile := filepath.Join(term.t.TempDir(), "done")
	// The commands must not read the shell's own input.
	if _, err := fmt.Fprintf(term.input, "{\n%s} < /dev/null\n: > %q\n", commands, doneFile); err != nil {
		term.t.Fatal(err)
	}

	deadline := time.After(testenv.Timeout)
	for {
		_, err := os.Stat(doneFile)
		printed := term.newOutput()
		if err == nil && outputMatches(shown, printed) {
			term.checkedBytes += len(printed)
			return
		}

		select {
		case <-term.exited:
			term.t.Fatalf("one of these commands failed:\n%s\nThey printed:\n%s", commands, term.newOutput())
		case <-deadline:
			term.t.Fatalf("these commands:\n%s\nprinted:\n%s\nThe guide shows:\n%s", commands, printed, shown)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// newOutput returns the whole lines that have been printed since the last step.
func (term *terminal) newOutput() string {
	output, err := os.ReadFile(term.outputFile)
	if err != nil {
		term.t.Fatal(err)
	}
	printed := string(output[term.checkedBytes:])
	return printed[:strings.LastIndexByte(printed, '\n')+1]
}

func (term *terminal) showLogs() {
	logs, _ := filepath.Glob(filepath.Join(term.folder, "*.log")) // the pattern is valid
	for _, file := range logs {
		content, _ := os.ReadFile(file) // a log is only a hint
		term.t.Logf("%s:\n%s", filepath.Base(file), content)
	}
}

func saveFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
