package gatewaytest

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/test/testenv"
)

// A Process is a node that runs as `turnway serve`, and keeps its port across restarts.
type Process struct {
	Node
	t       testing.TB
	args    []string
	env     []string
	logPath string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// StartProcess runs the binary until the test ends, in the environment that Environ makes of env.
// If the binary was built with the race detector, a race in it fails the test.
func StartProcess(t testing.TB, binary string, s Setup, env ...string) *Process {
	t.Helper()
	c := s.gatewayConfig(t)
	address := "127.0.0.1:" + strconv.Itoa(testenv.FreePort(t))
	p := &Process{
		Node: Node{URL: "http://" + address},
		t:    t,
		args: []string{
			binary, "serve",
			"--listen", address,
			"--database", c.Database,
			"--config", c.File,
			"--redis", c.Redis,
		},
		env:     Environ(env...),
		logPath: filepath.Join(t.TempDir(), "log"),
	}

	t.Cleanup(func() {
		p.Stop(os.Kill)
		if strings.Contains(p.Output(), "WARNING: DATA RACE") {
			t.Errorf("the node at %s had a data race", address)
		}
		if t.Failed() {
			t.Logf("output of %s:\n%s", address, p.Output())
		}
	})
	p.Start()
	return p
}

// Start runs a stopped Process again, and waits until it is ready.
func (p *Process) Start() {
	p.t.Helper()
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()

	cmd := exec.Command(p.args[0], p.args[1:]...)
	cmd.Env = p.env
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}

	exited := make(chan struct{})
	p.cmd = cmd
	p.exited = exited
	go func() {
		_ = cmd.Wait() // Stop reports how it ended
		close(exited)
	}()

	p.WaitUntilReady()
}

// WaitUntilReady waits for /readyz to answer 200. It fails the test at once if the process has ended.
func (p *Process) WaitUntilReady() {
	p.t.Helper()
	var response Response
	var err error
	defer func() {
		if response.Status != http.StatusOK {
			p.t.Logf("the last answer of %s/readyz: %d %s %v", p.URL, response.Status, response.Body, err)
		}
	}()

	testenv.EventuallyEvery(p.t, 25*time.Millisecond, p.URL+" to be ready", func() bool {
		select {
		case <-p.exited:
			p.t.Fatalf("the node ended with %s:\n%s", p.cmd.ProcessState, p.Output())
		default:
		}
		response, err = Fetch(http.MethodGet, p.URL+"/readyz", nil, "")
		return response.Status == http.StatusOK
	})
}

// Signal sends a signal, such as SIGSTOP, and does not wait.
func (p *Process) Signal(signal os.Signal) {
	_ = p.cmd.Process.Signal(signal) // it may have ended already
}

// Stop sends a signal, waits for the process to end, and returns its exit status.
func (p *Process) Stop(signal os.Signal) int {
	if p.cmd == nil {
		return -1
	}
	p.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// PID is the running process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is all that the Process has printed, over every start.
func (p *Process) Output() string {
	output, _ := os.ReadFile(p.logPath)
	return string(output)
}
