package egress

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
)

// Nothing here is dialled: Permits is a function of addresses.
func TestPermits(t *testing.T) {
	var strict *Guard
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16
			192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 fe80::1%eth0 fd00:ec2::254
			fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := strict.Permits("host", netip.AddrPortFrom(netip.MustParseAddr(address), 80)); got != want {
				t.Errorf("Permits(%s) = %v", address, got)
			}
		}
	}
}

func TestRules(t *testing.T) {
	g, err := New([]string{" API.internal. ", "db:5432", "10.1.0.0/16", "192.168.0.5", "192.168.0.6:81", "[fd00::1]:81", "fd00::2"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host, target string
		want         bool
	}{
		{"api.INTERNAL", "10.9.0.1:443", true}, {"x.api.internal", "10.9.0.1:443", false}, {"", "10.9.0.1:443", false},
		{"db", "10.9.0.1:5432", true}, {"db", "10.9.0.1:80", false},
		{"any", "10.1.2.3:1", true}, {"any", "[::ffff:10.1.2.3]:1", true}, {"any", "10.2.0.1:1", false},
		{"any", "192.168.0.5:9", true}, {"any", "192.168.0.6:81", true}, {"any", "192.168.0.6:82", false},
		{"any", "[fd00::1]:81", true}, {"any", "[fd00::1]:82", false}, {"any", "[fd00::2]:82", true},
	} {
		if got := g.Permits(c.host, netip.MustParseAddrPort(c.target)); got != c.want {
			t.Errorf("Permits(%q, %s) = %v", c.host, c.target, got)
		}
	}
	for _, bad := range []string{"", "http://api", "*.internal", "10.0.0.0/33", "db:0", "db:http", "10.0.0", "a b"} {
		if _, err := New([]string{"ok", bad}); err == nil || !strings.HasPrefix(err.Error(), "egress.allow[1]") {
			t.Errorf("New(%q) = %v", bad, err)
		}
	}
}

func TestTransport(t *testing.T) {
	var hits atomic.Int32
	closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer closed.Close()
	open := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, closed.URL, http.StatusFound)
		}
	}))
	defer open.Close()
	g, _ := New([]string{open.Listener.Addr().String()})
	transport := g.Transport()
	defer transport.CloseIdleConnections()
	if transport.Proxy != nil {
		t.Error("a proxy would dial for the guard")
	}
	for url, want := range map[string]error{
		open.URL: nil, closed.URL: ErrRefused, open.URL + "/away": ErrRefused,
		strings.Replace(closed.URL, "127.0.0.1", "localhost", 1): ErrRefused,
	} {
		resp, err := (&http.Client{Transport: transport}).Get(url)
		if err == nil {
			resp.Body.Close()
		}
		if !errors.Is(err, want) {
			t.Errorf("GET %s: %v, want %v", url, err, want)
		}
	}
	if hits.Load() != 0 {
		t.Errorf("the refused server got %d requests", hits.Load())
	}
}
