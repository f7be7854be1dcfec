package testenv

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestDiskFillsAndIsUnmounted(t *testing.T) {
	t.Parallel()
	var disk *Disk
	t.Cleanup(func() {
		if disk == nil {
			return
		}
		if _, err := os.Stat(disk.Dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the disk's folder remains: %v", err)
		}
	})
	disk = MountDisk(t, 1)

	disk.Fill()
	if err := os.WriteFile(disk.SQLitePath(), []byte("x"), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a write to the full disk: %v", err)
	}
	disk.Free()
	must(t, os.WriteFile(disk.SQLitePath(), []byte("x"), 0o600))
}

func TestPostgresOnAFullDisk(t *testing.T) {
	t.Parallel()
	server := StartPostgresOn(t, MountDisk(t, 64))
	const write = "CREATE TABLE numbers AS SELECT generate_series(1, 1000)"

	server.Disk.Fill()
	if err := server.exec(write); err == nil || !strings.Contains(server.Output(), "No space left") {
		t.Errorf("a write to the full disk: %v\n%s", err, server.Output())
	}
	server.Disk.Free()
	server.Revive()
	must(t, server.exec(write))
}

func TestPostgresFailsOverAndBack(t *testing.T) {
	t.Parallel()
	pair := StartPostgresPair(t)
	must(t, pair.Primary.exec("CREATE TABLE marks ()"))
	const write = "INSERT INTO marks DEFAULT VALUES"

	for range 2 {
		old := pair.Primary
		must(t, old.exec(write))
		pair.Failover()
		if err := old.exec(write); err == nil || !strings.Contains(err.Error(), "25006") {
			t.Errorf("a write to the old primary: %v", err)
		}
	}
	if !pair.Primary.holds("count(*) = 2 FROM marks") {
		t.Error("a commit was lost")
	}
}

func TestRedisClusterFailsOver(t *testing.T) {
	t.Parallel()
	cluster := StartReplicatedRedisCluster(t)
	old := cluster.Primaries()[0]
	cluster.Failover(old)
	if primaries := cluster.Primaries(); len(primaries) != 3 || slices.Contains(primaries, old) {
		t.Errorf("there are %d primaries, and the old one says:\n%s", len(primaries), old.Do(t, "cluster", "nodes"))
	}
}
