// Package egress keeps URLs that came over the network away from the server's
// own networks.
//
// It judges the address a socket is about to connect to, after DNS, so neither
// a redirect nor a name that changes its answer gets round it.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// ErrRefused is in the chain of every dial that the guard stopped.
var ErrRefused = errors.New("it is a loopback, private or link-local address; list it under egress.allow to permit it")

// A Guard permits public addresses, and those its rules list. A nil Guard has
// no rules.
type Guard struct{ rules []rule }

// A rule holds a host name or a prefix. Port 0 stands for any.
type rule struct {
	host   string
	prefix netip.Prefix
	port   uint16
}

var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// New returns a Guard that also permits each of allow: a host name or an
// address, either with an optional port, or a CIDR range.
func New(allow []string) (*Guard, error) {
	g := &Guard{}
	for i, entry := range allow {
		r, ok := parseRule(strings.TrimSpace(entry))
		if !ok {
			return nil, fmt.Errorf(
				"egress.allow[%d]: %q is not a host, host:port, address or CIDR range such as 10.1.0.0/16", i, entry)
		}
		g.rules = append(g.rules, r)
	}
	return g, nil
}

func parseRule(entry string) (r rule, ok bool) {
	prefix, err := netip.ParsePrefix(entry)
	if err == nil {
		return rule{prefix: prefix}, true
	}

	host, port, err := net.SplitHostPort(entry)
	if err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return r, false
		}
		entry = host
		r.port = uint16(number)
	}

	addr, err := netip.ParseAddr(strings.Trim(entry, "[]"))
	if err == nil {
		r.prefix = netip.PrefixFrom(plain(addr), plain(addr).BitLen())
		return r, true
	}
	r.host = canonical(entry)
	return r, hostName.MatchString(r.host) && strings.Trim(r.host, "0123456789.") != ""
}

func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }

func plain(addr netip.Addr) netip.Addr { return addr.WithZone("").Unmap() }

// Permits reports whether host, having resolved to target, may be dialled.
func (g *Guard) Permits(host string, target netip.AddrPort) bool {
	addr := plain(target.Addr())
	if public(addr) {
		return true
	}
	return g != nil && slices.ContainsFunc(g.rules, func(r rule) bool {
		named := r.host != "" && r.host == canonical(host)
		return (named || r.prefix.Contains(addr)) && (r.port == 0 || r.port == target.Port())
	})
}

// DialContext is net.Dialer's, for permitted addresses only.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}

	dialer := net.Dialer{
		Timeout: 30 * time.Second,
		Control: func(_, resolved string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(resolved)
			if err != nil || !g.Permits(host, target) {
				return ErrRefused
			}
			return nil
		},
	}
	conn, err := dialer.DialContext(ctx, network, address)
	if errors.Is(err, ErrRefused) { // say nothing of what the name resolved to
		return nil, fmt.Errorf("%s is refused: %w", address, ErrRefused)
	}
	return conn, err
}

// Transport returns a new transport that dials through g. It uses no proxy,
// which would connect on its behalf to addresses that g never saw.
func (g *Guard) Transport() *http.Transport {
	return &http.Transport{
		DialContext:         g.DialContext,
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        100,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 10 * time.Second,
	}
}
