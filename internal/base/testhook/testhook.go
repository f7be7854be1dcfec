// Package testhook lets tests shorten the waits of a server that they run as a process.
//
// The hooks work only in a binary that was linked with LinkerFlag. Any other build ignores their variables.
package testhook

import (
	"os"
	"time"
)

const (
	// LinkerFlag turns the hooks on, as part of go build's -ldflags.
	LinkerFlag = "-X github.com/turnway/turnway/internal/base/testhook.enabled=true"
	// LeaseTimeoutVariable names the environment variable that LeaseTimeout reads.
	LeaseTimeoutVariable = "TURNWAY_TEST_LEASE_TIMEOUT"
)

// enabled is set by the linker.
var enabled string

// LeaseTimeout returns the lease timeout that a test has asked for, or 0 for the default.
func LeaseTimeout() time.Duration {
	if enabled == "" {
		return 0
	}
	timeout, _ := time.ParseDuration(os.Getenv(LeaseTimeoutVariable)) // an unset variable gives 0
	return timeout
}
