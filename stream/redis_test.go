//go:build unix

package stream_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func pair(t *testing.T, redis string, lease time.Duration) (a, b *node) {
	database := testenv.SQLitePath(t)
	return open(t, database, redis, lease), open(t, database, redis, lease)
}

func wantRefusal(t *testing.T, redis, want string) {
	t.Helper()
	var err error
	// A refusal that comes late, as on a busy machine, is taken for an outage.
	testenv.Eventually(t, redis+" to be refused", func() bool {
		var l *stream.Log
		l, err = stream.Open(t.Context(), stream.Options{Database: testenv.SQLitePath(t), Redis: redis})
		if err == nil {
			_ = l.Close()
		}
		return err != nil
	})
	if !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("%s: got %v, want %q and no password", redis, err, want)
	}
}

func TestAnotherDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	for _, redis := range []string{testenv.StartRedis(t).URL(), testenv.StartRedisCluster(t)} {
		a, b := pair(t, redis, noPolling)
		wantRefusal(t, redis, "nodes of another database")
		wantRelayed(t, a, b, "undisturbed")
		_, _ = a.close(), b.close()
		testenv.Eventually(t, "the Redis to be free", func() bool {
			l, err := stream.Open(t.Context(), stream.Options{Database: testenv.SQLitePath(t), Redis: redis})
			return err == nil && l.Close() == nil
		})
	}
}

func TestBadURLsAreNamed(t *testing.T) {
	t.Parallel()
	host := testenv.StartRedis(t).Addr()
	for redis, want := range map[string]string{
		host:                                    "write it as redis://",
		"redis://:hunter%2@" + host:             "write it as redis://",
		"http://:hunter2@" + host:               "scheme",
		"redis+ring://" + host:                  "unknown scheme",
		"redis+sentinel://" + host:              "master_name",
		"redis://" + host + "?colour=red":       "colour",
		"redis://" + host + "?ca_file=ca.pem":   "rediss",
		"rediss://" + host + "?ca_file=missing": "ca_file",
		"redis+cluster://" + host:               "cluster support disabled",
	} {
		wantRefusal(t, redis, want)
	}
}

func TestPasswords(t *testing.T) {
	t.Parallel()
	host := testenv.StartRedis(t, "requirepass hunter/1",
		"user turnway on >hunter2 &turnway:* +subscribe +publish +pubsub|channels +ping", "user deaf on >hunter3 +ping").Addr()
	wantRefusal(t, "redis://"+host, "NOAUTH")
	wantRefusal(t, "redis://:hunter0@"+host, "WRONGPASS")
	wantRefusal(t, "redis://deaf:hunter3@"+host, "NOPERM")
	database := testenv.SQLitePath(t)
	a := open(t, database, "redis://:hunter%2F1@"+host, noPolling)
	b := open(t, database, "redis://turnway:hunter2@"+host, noPolling)
	wantRelayed(t, a, b, "there")
	wantRelayed(t, b, a, "back")
}

// certify writes a self-signed certificate for loopback, and its key.
func certify(t *testing.T) (certFile, keyFile string) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter:    time.Now().Add(time.Hour),
		NotBefore:   time.Now().Add(-time.Hour),
	}
	template.Subject.CommonName = "redis"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return write("CERTIFICATE", cert), write("PRIVATE KEY", private)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := certify(t)
	files := "ca_file=" + cert + "&cert_file=" + cert + "&key_file=" + key
	listen := func() (port int, config []string) {
		port = testenv.FreePort(t)
		return port, []string{"tls-port " + strconv.Itoa(port), "tls-cert-file " + cert, "tls-key-file " + key, "tls-ca-cert-file " + cert}
	}

	port, config := listen()
	testenv.StartRedis(t, append(config, "requirepass hunter2")...)
	standalone := fmt.Sprintf("rediss://:hunter2@127.0.0.1:%d?", port)
	wantRefusal(t, standalone, "unknown authority")

	// The Sentinel has a password of its own.
	sentinelPort, config := listen()
	testenv.StartSentinel(t, &testenv.Redis{Port: port},
		append(config, "tls-replication yes", "sentinel auth-pass main hunter2", "requirepass hunter3")...)
	sentinel := fmt.Sprintf("rediss+sentinel://:hunter3@127.0.0.1:%d?master_name=main&password=hunter2&", sentinelPort)
	wantRefusal(t, strings.Replace(sentinel, "hunter3", "hunter0", 1)+files, "WRONGPASS")
	wantRefusal(t, strings.Replace(sentinel, "=main", "=mian", 1)+files, "master_name")
	wantRefusal(t, sentinel, "unknown authority")

	port, config = listen()
	shard := testenv.StartRedis(t, append(config, "tls-cluster yes", "cluster-enabled yes", "cluster-announce-ip 127.0.0.1",
		"cluster-port "+strconv.Itoa(testenv.FreePort(t)), "user turnway on >hunter2 &* +@all")...)
	shard.Do(t, "cluster", "addslotsrange", 0, 16383)
	cluster := fmt.Sprintf("rediss+cluster://turnway:hunter2@127.0.0.1:%d?", port)
	wantRefusal(t, strings.Replace(cluster, "hunter2", "hunter0", 1)+files, "WRONGPASS")

	database := testenv.SQLitePath(t)
	for i, redis := range []string{standalone, sentinel, cluster} {
		wantRelayed(t, open(t, database, redis+files, briefLease), open(t, database, redis+files, briefLease), strconv.Itoa(i))
	}
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	// A frozen primary closes no connection, like a host that has lost power.
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary := testenv.StartRedis(t, "repl-diskless-sync-delay 0")
			replica := testenv.StartRedis(t, "replicaof 127.0.0.1 "+strconv.Itoa(primary.Port))
			testenv.Eventually(t, "the replica to sync", func() bool {
				return strings.Contains(replica.Do(t, "info", "replication"), "master_link_status:up")
			})
			sentinel := testenv.StartSentinel(t, primary)
			testenv.Eventually(t, "the Sentinel to know the replica", func() bool {
				return strings.Contains(sentinel.Do(t, "sentinel", "replicas", "main"), "master-link-status\nok")
			})
			a, b := pair(t, "redis+sentinel://"+sentinel.Addr()+"?master_name=main", briefLease)
			wantRelayed(t, a, b, "before")
			primary.Signal(signal)
			wantRelayed(t, a, b, "after")
		})
	}
}

func TestRedisLinkFails(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*testenv.Link){"cut": (*testenv.Link).Cut, "silent": (*testenv.Link).Mute} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := testenv.StartRedis(t).URL()
			database := testenv.SQLitePath(t)
			link, linked := testenv.LinkTo(t, redis)
			a := open(t, database, redis, noPolling)
			b := open(t, database, linked, noPolling)
			head := a.add(newSession(t, "s"), "1")
			r := b.follow(head.Key, 1)
			fail(link)
			a.add(a.add(head, "2"), "3")
			link.Restore()
			r.wantEvents("2", "3")
			r.wantNothing()
		})
	}
}

func TestStartWithoutRedis(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	server.Stop()
	a, b := pair(t, server.URL(), briefLease)
	head := a.add(newSession(t, "s"), "1")
	r := b.follow(head.Key, 1)
	a.add(head, "2")
	r.wantEvents("2")
	server.Start()
	wantRelayed(t, a, b, "after")
}

func TestStrayMessagesAreIgnored(t *testing.T) {
	t.Parallel()
	server := testenv.StartRedis(t)
	a, b := pair(t, server.URL(), noPolling)
	news := server.Do(t, "pubsub", "channels", "*:news")
	// Text, a record that is cut short, and one of a kind that a later release may add.
	for _, message := range []string{"", "hello", "\x02x\x02\x04\x02a", "\x02x\x7e\x02z"} {
		if heard := server.Do(t, "publish", news, message); heard != "2" {
			t.Fatalf("%s nodes heard %q", heard, news)
		}
	}
	wantRelayed(t, a, b, "s")
}
