package db

import (
	"crypto/rand"
	"errors"
	"os"
	"syscall"
)

func isNoSpace(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// writeFiller writes bytes that a file system cannot compress.
func writeFiller(file *os.File, offset, length int64) error {
	filler := make([]byte, length)
	rand.Read(filler)
	_, err := file.WriteAt(filler, offset)
	return err
}
