package socket

import (
	"crypto/tls"
	"net"
)

// Reset closes a connection and drops its unsent bytes, which the kernel would
// otherwise keep for minutes on behalf of a client that does not read.
func Reset(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0) // fails only if it is closed already
	}
	_ = conn.Close()
}
