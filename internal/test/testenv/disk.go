package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A Disk is a small file system in memory, which a test can fill without harm to the machine.
type Disk struct {
	// Dir is the folder that it is mounted on.
	Dir       string
	t         testing.TB
	megabytes int
}

// MountDisk mounts an empty Disk until the test ends. It skips the test where mounting is not permitted.
// Call it before starting whatever uses the Disk, so that those stop first.
func MountDisk(t testing.TB, megabytes int) *Disk {
	t.Helper()
	d, err := TryMountDisk(t, megabytes)
	if err != nil {
		t.Skipf("this test needs a small disk: %v", err)
	}
	return d
}

// TryMountDisk is MountDisk for a test that can do without one.
func TryMountDisk(t testing.TB, megabytes int) (*Disk, error) {
	t.Helper()
	dir := sharedFolder(t, "disk")
	options := fmt.Sprintf("size=%dm,mode=0755", megabytes)
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", options, "turnway-test", dir).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("cannot mount a tmpfs, which takes root on Linux: %w: %s", err, strings.TrimSpace(string(output)))
	}
	unmountAtEnd(t, dir)
	return &Disk{Dir: dir, t: t, megabytes: megabytes}, nil
}

// unmountAtEnd leaves the work to a child that waits for its input to close.
// So it is done even if the test times out or is interrupted, when no cleanup runs.
func unmountAtEnd(t testing.TB, dir string) {
	child := exec.Command("sh", "-c", `trap '' HUP INT TERM; read -r _; umount --lazy "$0" && rmdir "$0"`, dir)
	input, err := child.StdinPipe()
	must(t, err)
	must(t, child.Start())
	t.Cleanup(func() {
		_ = input.Close()
		if err := child.Wait(); err != nil {
			t.Errorf("unmount %s: %v", dir, err)
		}
	})
}

// SQLitePath returns the path of a database file on the Disk.
func (d *Disk) SQLitePath() string { return filepath.Join(d.Dir, "turnway.db") }

// Fill takes all the free space. A program can still overwrite what its files already hold,
// so a database may take a few more writes before one fails.
func (d *Disk) Fill() {
	d.t.Helper()
	file, err := os.OpenFile(d.fillerPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(d.t, err)
	defer file.Close()

	megabyte := make([]byte, 1<<20)
	for range d.megabytes + 1 {
		_, err := file.Write(megabyte)
		if errors.Is(err, syscall.ENOSPC) {
			return
		}
		must(d.t, err)
	}
	d.t.Fatalf("%s took more than its %d MiB", d.Dir, d.megabytes)
}

// Free gives back the space that Fill took.
func (d *Disk) Free() {
	d.t.Helper()
	must(d.t, os.Remove(d.fillerPath()))
}

func (d *Disk) fillerPath() string { return filepath.Join(d.Dir, "filler") }
