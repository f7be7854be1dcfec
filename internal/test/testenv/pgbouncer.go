package testenv

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// pgbouncerConfig hands out the server's sessions in turn, so that a client
// that counts on keeping one fails at once.
const pgbouncerConfig = `[databases]
* = host=%s port=%s user=turnway
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = %s
default_pool_size = 100
max_client_conn = 500
server_round_robin = 1
`

// ThroughPgBouncer starts a PgBouncer with this pool_mode in front of the server
// of a database's URL, and returns the URL that goes through it.
func ThroughPgBouncer(t testing.TB, database, mode string) string {
	t.Helper()
	program := Program(t, "pgbouncer", "/usr/sbin")
	u, err := url.Parse(database)
	must(t, err)

	port := FreePort(t)
	dir := sharedFolder(t, "pgbouncer")
	config := filepath.Join(dir, "pgbouncer.ini")
	must(t, os.WriteFile(config, fmt.Appendf(nil, pgbouncerConfig, u.Hostname(), u.Port(), port, mode), 0o600))
	attributes := unprivileged(t, dir)
	u.Host = "127.0.0.1:" + strconv.Itoa(port)

	p := &process{
		t:          t,
		stopSignal: syscall.SIGKILL,
		logPath:    filepath.Join(t.TempDir(), "log"),
		command: func() *exec.Cmd {
			cmd := exec.Command(program, config)
			cmd.SysProcAttr = attributes
			return cmd
		},
		ready: func() bool {
			conn, err := net.Dial("tcp", u.Host)
			return err == nil && conn.Close() == nil
		},
	}
	t.Cleanup(p.Stop)
	p.Start()
	return u.String()
}
