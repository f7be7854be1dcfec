package db

import (
	"errors"
	"os"
	"syscall"
)

// diskSpace returns the bytes that this user may still write in a folder, and the size of its disk.
func diskSpace(folder string) (free, total int64) {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil || disk.Blocks == 0 {
		return unlimited, unlimited
	}
	bytes := func(blocks uint64) int64 { return int64(min(blocks*uint64(disk.Bsize), unlimited)) }
	if os.Geteuid() == 0 {
		return bytes(disk.Bfree), bytes(disk.Blocks)
	}
	return bytes(disk.Bavail), bytes(disk.Blocks)
}

// fileSizeLimit is the largest file that this process may write.
func fileSizeLimit() int64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) != nil {
		return unlimited
	}
	return int64(min(limit.Cur, unlimited))
}

// allocatedSize is the space that a file takes up.
func allocatedSize(info os.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }

// allocate makes a part of a file take up space.
func allocate(file *os.File, offset, length int64) error {
	err := syscall.Fallocate(int(file.Fd()), 0, offset, length)
	if errors.Is(err, syscall.EOPNOTSUPP) || errors.Is(err, syscall.EINTR) {
		return writeFiller(file, offset, length)
	}
	return err
}
