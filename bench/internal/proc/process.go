// Package proc starts programs on loopback and reads their CPU time and memory
// from Linux's /proc.
package proc

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A Process is a running program whose output goes to a file.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	stopBy  syscall.Signal
	exited  chan struct{}
}

// Start runs cmd, logging to a file in dir, and returns once ready succeeds.
func Start(ctx context.Context, cmd *exec.Cmd, dir string, ready func() error) (*Process, error) {
	log, err := os.CreateTemp(dir, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &Process{cmd: cmd, logPath: log.Name(), stopBy: syscall.SIGKILL, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the log says why
		close(p.exited)
	}()
	for err := ready(); err != nil; err = ready() {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
			p.Stop()
		}
		return nil, fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, p.LogTail())
	}
	return p, nil
}

// Stop ends the process and waits for it.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(p.stopBy) // it may have ended already
	<-p.exited
}

// LogTail returns the end of what the process has printed.
func (p *Process) LogTail() string {
	text, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(text[max(0, len(text)-1000):])
}

// FreeAddresses returns n different loopback addresses that nothing listens on.
func FreeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses[i] = l.Addr().String()
	}
	return addresses, nil
}

// Listening returns a check that address accepts connections.
func Listening(address string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
