// Package testenv starts the real servers that tests run against, on free
// loopback ports, and stops them when the test ends.
//
// A server that is not installed skips the test, or fails it when
// TURNWAY_TEST_REQUIRE_SERVERS is set.
package testenv

import (
	"flag"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// Timeout is how long a test waits for something that should happen.
const Timeout = 60 * time.Second

// serverInterval is the wait between two questions to a server, each of which takes a connection.
const serverInterval = 50 * time.Millisecond

// Eventually waits until done returns true, and fails the test if it never does.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	EventuallyEvery(t, 10*time.Millisecond, what, done)
}

// EventuallyEvery is Eventually for a condition that is costly to test.
func EventuallyEvery(t testing.TB, interval time.Duration, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(interval)
	}
}

var givenPorts sync.Map

// FreePort returns a loopback port that was free a moment ago. It lies below the
// range that the system hands out, so that it stays free while its server restarts.
func FreePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 10000 + rand.IntN(22000)
		if _, given := givenPorts.LoadOrStore(port, true); given {
			continue
		}
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("no loopback port is free")
	return 0
}

// Parallelism lets a package whose tests mostly wait run n of them at once,
// however few the cores. Call it in TestMain; the -parallel flag still wins.
func Parallelism(n int) {
	if err := flag.Set("test.parallel", strconv.Itoa(n)); err != nil {
		panic(err)
	}
}

// Program finds an installed program: in the newest folder that matches one of
// the patterns, or else on the PATH.
func Program(t testing.TB, name string, folders ...string) string {
	t.Helper()
	for _, folder := range folders {
		if found, _ := filepath.Glob(filepath.Join(folder, name)); len(found) > 0 {
			return slices.Max(found)
		}
	}

	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Missing skips a test that needs something which is not installed, or fails it if skipping is forbidden.
func Missing(t testing.TB, name string) {
	t.Helper()
	if os.Getenv("TURNWAY_TEST_REQUIRE_SERVERS") != "" {
		t.Fatalf("%s is not installed, and TURNWAY_TEST_REQUIRE_SERVERS forbids skipping", name)
	}
	t.Skipf("%s is not installed; install it to run this test", name)
}

// A process is a child that can be stopped and started again.
type process struct {
	t          testing.TB
	command    func() *exec.Cmd
	ready      func() bool
	stopSignal os.Signal
	logPath    string
	running    *exec.Cmd
	exited     chan struct{}
}

// Start starts the server and waits until it answers.
func (p *process) Start() {
	p.t.Helper()
	log, err := os.Create(p.logPath)
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()

	cmd := p.command()
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}

	exited := make(chan struct{})
	p.running = cmd
	p.exited = exited
	go func() {
		_ = cmd.Wait() // it ends by our signal
		close(exited)
	}()

	Eventually(p.t, cmd.Path+" to start", func() bool {
		select {
		case <-exited:
			p.t.Fatalf("%s exited:\n%s", cmd.Path, p.Output())
		default:
		}
		return p.ready()
	})
}

// Revive waits until the server answers, and starts it again if it has exited by itself.
func (p *process) Revive() {
	p.t.Helper()
	EventuallyEvery(p.t, serverInterval, p.running.Path+" to answer", func() bool {
		select {
		case <-p.exited:
			p.Start()
		default:
		}
		return p.ready()
	})
}

// Output is what the server has printed since it last started.
func (p *process) Output() string {
	output, _ := os.ReadFile(p.logPath)
	return string(output)
}

// Signal sends the running server a signal, such as SIGSTOP.
func (p *process) Signal(signal os.Signal) {
	_ = p.running.Process.Signal(signal) // it may have ended already
}

// Stop ends the server abruptly, as a crash would, and waits for it.
func (p *process) Stop() {
	if p.running != nil {
		p.Signal(p.stopSignal)
		<-p.exited
		p.running = nil
	}
}
