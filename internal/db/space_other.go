//go:build !linux

package db

import "os"

// On these systems only a failed write shows that the disk is full.

func diskSpace(string) (free, total int64) { return unlimited, unlimited }

func fileSizeLimit() int64 { return unlimited }

func allocatedSize(info os.FileInfo) int64 { return info.Size() }

func allocate(file *os.File, offset, length int64) error { return writeFiller(file, offset, length) }
