package limit

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"

	"github.com/turnway/turnway/internal/base/fault"
)

// Proxies are the peers whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// ParseProxies reads the config file's trustedProxies.
func ParseProxies(entries []string) (proxies Proxies, err error) {
	for i, entry := range entries {
		network, err := parseNetwork(entry)
		if err != nil {
			path := fmt.Sprintf("trustedProxies[%d]", i)
			return nil, fault.At(path, "%q is not an IP address or a range, such as 10.0.0.0/8", entry)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

// parseNetwork reads a range, or an address as a range of one.
func parseNetwork(text string) (netip.Prefix, error) {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return netip.ParsePrefix(text)
	}
	address = address.Unmap()
	return address.Prefix(address.BitLen())
}

// Trust reports whether the address is a proxy's.
func (p Proxies) Trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address.Unmap()) })
}

// Client returns the address that limits are counted for: the nearest hop that is
// not a trusted proxy. forwarded holds each X-Forwarded-For line. An IPv6 address
// stands for its /64, all of which one subscriber has.
func (p Proxies) Client(peer netip.Addr, forwarded [][]byte) netip.Addr {
	client := p.nearestUntrusted(peer, forwarded).Unmap()
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().Addr()
	}
	return client
}

// nearestUntrusted walks back from peer. If the hops end or one is malformed, it
// returns the last proxy that it reached.
func (p Proxies) nearestUntrusted(peer netip.Addr, forwarded [][]byte) netip.Addr {
	if !p.Trust(peer) {
		return peer
	}

	comma := []byte(",")
	hops := bytes.Split(bytes.Join(forwarded, comma), comma)
	for _, hop := range slices.Backward(hops) {
		address, ok := parseHop(string(bytes.TrimSpace(hop)))
		if !ok {
			break
		}
		peer = address
		if !p.Trust(peer) {
			break
		}
	}
	return peer
}

// parseHop also takes an address with a port, as some load balancers write it.
func parseHop(hop string) (netip.Addr, bool) {
	withPort, err := netip.ParseAddrPort(hop)
	if err == nil {
		return withPort.Addr(), true
	}
	address, err := netip.ParseAddr(hop)
	return address, err == nil
}
