//go:build !unix

package testenv

import (
	"os"
	"syscall"
	"testing"
)

func unprivileged(t testing.TB, _ string) *syscall.SysProcAttr {
	t.Skip("the tests start PostgreSQL on Unix only")
	return nil
}

// lock does nothing here, so run one package at a time, with go test -p 1.
func lock(*os.File) error { return nil }
