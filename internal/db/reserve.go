package db

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

const (
	maxReserve = 16 << 20
	// reserveStep is how much a reserve grows at a time, so that it gets what fits.
	reserveStep = 256 << 10
	// walRoom is the space that a reserve leaves to the write-ahead log, without which nothing can be written.
	walRoom = 2 << 20
	// unlimited stands for a size that is unknown or has no limit.
	unlimited = math.MaxInt64 / 4
)

// A reserve is a file beside a SQLite database that only takes up space. SQLite needs room to
// delete, because it first writes each page that it overwrites to its write-ahead log.
type reserve struct {
	// database is the path of the SQLite file.
	database string
}

// reserveOf follows symbolic links, as SQLite does, so that the reserve is on the database's disk.
func reserveOf(database string) reserve {
	if resolved, err := filepath.EvalSymlinks(database); err == nil {
		database = resolved
	}
	return reserve{database: database}
}

func (r reserve) path() string { return r.database + "-reserve" }

func (r reserve) size() int64 { return fileSize(r.path()) }

// fileSize is 0 for a file that is missing.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// fullSize is smaller than maxReserve only on a very small disk.
func (r reserve) fullSize() int64 {
	_, total := diskSpace(filepath.Dir(r.database))
	return min(maxReserve, total/4, fileSizeLimit()/4)
}

func (r reserve) freeSpace() int64 {
	free, _ := diskSpace(filepath.Dir(r.database))
	return free
}

// maintain restores the reserve as far as there is room, and reports whether it has at least half
// of its full size. That half comes before the database's growth, and the rest only when room is ample.
func (r reserve) maintain() (enough bool) {
	full := r.fullSize()
	available := r.size() + r.freeSpace()
	err := r.grow(min(full, max(full/2, available/2)))
	if err != nil && !isNoSpace(err) {
		return true // a reserve that cannot be made must not stop the database
	}
	return r.owed() == 0
}

// owed is the space that the reserve must get before the database may grow.
func (r reserve) owed() int64 { return max(0, r.fullSize()/2-r.size()) }

// grow brings the reserve up to a size, or as near as there is room for.
func (r reserve) grow(wanted int64) error {
	size := r.size()
	leftForWAL := max(0, walRoom-fileSize(r.database+"-wal"))
	wanted = min(wanted, size+r.freeSpace()-leftForWAL)
	if size >= wanted {
		return nil
	}

	file, err := os.OpenFile(r.path(), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for ; size < wanted; size += reserveStep {
		if err := allocate(file, size, min(reserveStep, wanted-size)); err != nil {
			return err
		}
	}
	return nil
}

// emptyIfSparse lets a reserve be made anew if it has a size but holds no space, as after rsync --sparse.
func (r reserve) emptyIfSparse() {
	info, err := os.Stat(r.path())
	if err == nil && allocatedSize(info) < info.Size()/2 {
		_ = r.shrink(0) // a reserve that cannot be made must not stop the database
	}
}

// shrink gives back all of the reserve beyond a size.
func (r reserve) shrink(size int64) error {
	if r.size() <= size {
		return nil
	}
	err := os.Truncate(r.path(), size)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
