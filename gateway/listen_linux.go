package gateway

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// kernelUnsentBytes is about how much the kernel queues for a connection, beside what is on its way.
const kernelUnsentBytes = 128 << 10

// limitKernelQueues sets an option that a listener's connections inherit. Without it, the kernel
// takes up to 4 MB for each client that does not read, and no limit of ours would count them.
func limitKernelQueues(_, _ string, listener syscall.RawConn) error {
	return listener.Control(func(fd uintptr) {
		// A kernel without the option still serves.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, kernelUnsentBytes)
	})
}
