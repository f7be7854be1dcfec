// Package stack spares a short-lived goroutine the cost of growing step by step.
package stack

import "runtime"

// Reserve grows the calling goroutine's stack to 16 KiB at least. Each growth
// copies and adjusts every frame, so it is cheapest as a goroutine's first call.
//
//go:noinline
func Reserve() {
	var room [12 << 10]byte
	runtime.KeepAlive(&room)
}
