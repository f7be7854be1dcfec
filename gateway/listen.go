package gateway

import (
	"context"
	"net"
)

func listenTCP(address string) (net.Listener, error) {
	// Sockets have pings of their own and requests have timeouts, so TCP needs no keep-alive.
	options := net.ListenConfig{KeepAlive: -1, Control: limitKernelQueues}
	// The connections of a multipath listener would not inherit the limit on their queues.
	options.SetMultipathTCP(false)
	return options.Listen(context.Background(), "tcp", address)
}
