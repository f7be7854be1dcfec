package db_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/test/testenv"
)

// wantDeletionOnAFullDisk deletes more than fits in the write-ahead log as it stands.
func wantDeletionOnAFullDisk(t *testing.T, disk *testenv.Disk, path string) {
	t.Helper()
	d := testenv.OpenDB(t, path)
	exec(t, d, insertSetting, "large", strings.Repeat("x", 1<<20))
	d.Check(t.Context())
	disk.Fill()
	exec(t, d, `DELETE FROM settings WHERE name = 'large'`)
}

func TestTheReserveIsOnTheDiskOfALinkedDatabase(t *testing.T) {
	t.Parallel()
	disk := testenv.MountDisk(t, 32)
	link := filepath.Join(t.TempDir(), "link.db")
	must(t, os.Symlink(disk.SQLitePath(), link))
	wantDeletionOnAFullDisk(t, disk, link)
}

func TestASparseCopyOfTheReserveIsReplaced(t *testing.T) {
	t.Parallel()
	disk := testenv.MountDisk(t, 32)
	reserve := disk.SQLitePath() + "-reserve"
	must(t, os.WriteFile(reserve, nil, 0o600))
	must(t, os.Truncate(reserve, 16<<20))
	wantDeletionOnAFullDisk(t, disk, disk.SQLitePath())
}

func TestAStartWithoutRoomSaysSo(t *testing.T) {
	t.Parallel()
	disk := testenv.MountDisk(t, 8)
	d, err := db.Open(t.Context(), disk.SQLitePath())
	must(t, err)
	must(t, d.Close())
	disk.Fill()
	if _, err := db.Open(t.Context(), disk.SQLitePath()); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Errorf("got %v", err)
	}
}
