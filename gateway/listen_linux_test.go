package gateway

import (
	"net"
	"testing"

	"golang.org/x/sys/unix"
)

func TestConnectionsInheritTheLimitOnTheKernelsQueue(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := listenTCP("127.0.0.1:0")
	check(err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	defer client.Close()
	accepted, err := listener.Accept()
	check(err)
	defer accepted.Close()

	file, err := accepted.(*net.TCPConn).File()
	check(err)
	defer file.Close()
	limit, err := unix.GetsockoptInt(int(file.Fd()), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT)
	check(err)
	if limit != kernelUnsentBytes {
		t.Errorf("the connection's limit is %d, want %d", limit, kernelUnsentBytes)
	}
}
