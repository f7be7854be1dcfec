package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// A Reading holds the CPU time, user and system, of each thread by its id.
type Reading map[string]time.Duration

// CPU reads the threads of the process and of its children. It uses schedstat,
// which counts nanoseconds where stat counts hundredths of a second.
func (p *Process) CPU() (Reading, error) {
	reading := Reading{}
	reading.add(strconv.Itoa(p.cmd.Process.Pid))
	if len(reading) == 0 {
		return nil, fmt.Errorf("%s has ended, or the kernel keeps no schedstat: %s", p.cmd.Path, p.LogTail())
	}
	return reading, nil
}

// add leaves out a thread that ends while it is being read.
func (r Reading) add(pid string) {
	tasks, _ := filepath.Glob("/proc/" + pid + "/task/*")
	for _, task := range tasks {
		stat, _ := os.ReadFile(task + "/schedstat")
		var used time.Duration
		if _, err := fmt.Sscan(string(stat), &used); err == nil {
			r[filepath.Base(task)] = used
		}
		children, _ := os.ReadFile(task + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			r.add(child)
		}
	}
}

// Since is the CPU time used after an earlier reading.
func (r Reading) Since(earlier Reading) (used time.Duration) {
	for thread, total := range r {
		used += total - earlier[thread]
	}
	return used
}

// Resident returns the bytes of the process's own memory that are in RAM: its
// heap and stacks, without the pages of its executable.
func (p *Process) Resident() (float64, error) {
	process, err := procfs.NewProc(p.cmd.Process.Pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return float64(status.RssAnon), err
}
