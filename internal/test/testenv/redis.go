package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Redis is a Redis server of a test's own.
type Redis struct {
	process
	Port int
}

// StartRedis starts a server, with any further lines for its redis.conf.
func StartRedis(t testing.TB, config ...string) *Redis {
	t.Helper()
	return startRedis(t, append(config, `save ""`))
}

// StartSentinel starts a Sentinel that watches primary under the name "main".
func StartSentinel(t testing.TB, primary *Redis, config ...string) *Redis {
	t.Helper()
	monitor := fmt.Sprintf("sentinel monitor main 127.0.0.1 %d 1", primary.Port)
	defaults := []string{
		monitor,
		"sentinel down-after-milliseconds main 1000",
		"sentinel failover-timeout main 3000",
	}
	return startRedis(t, append(defaults, config...), "--sentinel")
}

func startRedis(t testing.TB, config []string, args ...string) *Redis {
	t.Helper()
	program := Program(t, "redis-server")
	dir := t.TempDir()
	r := &Redis{Port: FreePort(t)}
	path := filepath.Join(dir, "redis.conf")
	config = append([]string{"bind 127.0.0.1", "port " + strconv.Itoa(r.Port), "dir " + strconv.Quote(dir)}, config...)
	if err := os.WriteFile(path, []byte(strings.Join(config, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}

	r.process = process{
		t:          t,
		stopSignal: os.Kill,
		logPath:    filepath.Join(dir, "log"),
		command:    func() *exec.Cmd { return exec.Command(program, append([]string{path}, args...)...) },
		ready: func() bool {
			conn, err := net.Dial("tcp", r.Addr())
			return err == nil && conn.Close() == nil
		},
	}
	t.Cleanup(r.Stop)
	r.Start()
	return r
}

// Addr is the server's host and port.
func (r *Redis) Addr() string { return "127.0.0.1:" + strconv.Itoa(r.Port) }

// URL is the server's address as the `redis` setting takes it.
func (r *Redis) URL() string { return "redis://" + r.Addr() }

// Do runs one command and returns its reply as text, a line for each element.
func (r *Redis) Do(t testing.TB, args ...any) string {
	t.Helper()
	cli := exec.Command(Program(t, "redis-cli"), "-e", "-p", strconv.Itoa(r.Port))
	for _, arg := range args {
		cli.Args = append(cli.Args, fmt.Sprint(arg))
	}
	reply, err := cli.CombinedOutput()
	if err != nil {
		t.Fatalf("redis %v: %v: %s", args, err, reply)
	}
	return strings.TrimSpace(string(reply))
}
