//go:build !unix

package testenv

import (
	"syscall"
	"testing"
)

func unprivileged(t testing.TB, _ string) *syscall.SysProcAttr {
	t.Skip("the tests start PostgreSQL on Unix only")
	return nil
}
