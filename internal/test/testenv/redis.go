package testenv

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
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
	client := redis.NewClient(&redis.Options{Addr: r.Addr(), Protocol: 2, DisableIdentity: true, ReadTimeout: Timeout})
	defer client.Close()
	reply, err := client.Do(context.Background(), args...).Result()
	if err != nil {
		t.Fatalf("redis %v: %v", args, err)
	}
	return strings.TrimSpace(replyText(reply))
}

func replyText(reply any) string {
	elements, isList := reply.([]any)
	if !isList {
		return fmt.Sprintln(reply)
	}
	var text strings.Builder
	for _, element := range elements {
		text.WriteString(replyText(element))
	}
	return text.String()
}
