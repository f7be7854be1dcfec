//go:build !linux

package gateway

import "syscall"

// limitKernelQueues does nothing outside Linux.
func limitKernelQueues(_, _ string, _ syscall.RawConn) error { return nil }
