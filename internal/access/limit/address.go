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
		network, err := netip.ParsePrefix(entry)
		if address, single := netip.ParseAddr(entry); single == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fault.At(fmt.Sprintf("trustedProxies[%d]", i), "%q is not an IP address or a range, such as 10.0.0.0/8", entry)
		}
		proxies = append(proxies, network)
	}
	return proxies, nil
}

// Trust reports whether the address is a proxy's.
func (p Proxies) Trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address.Unmap()) })
}

// Client returns the address that limits are counted for: the nearest hop that is
// not a trusted proxy. forwarded holds each X-Forwarded-For line. An IPv6 address
// stands for its /64, all of which one subscriber has.
func (p Proxies) Client(peer netip.Addr, forwarded [][]byte) netip.Addr {
	if p.Trust(peer) {
		for _, hop := range slices.Backward(bytes.Split(bytes.Join(forwarded, []byte(",")), []byte(","))) {
			address, ok := parseHop(string(bytes.TrimSpace(hop)))
			if ok {
				peer = address
			}
			if !ok || !p.Trust(peer) {
				break
			}
		}
	}
	peer = peer.Unmap()
	if peer.Is6() {
		return netip.PrefixFrom(peer, 64).Masked().Addr()
	}
	return peer
}

// parseHop also takes an address with a port, as some load balancers write it.
func parseHop(hop string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		return withPort.Addr(), true
	}
	address, err := netip.ParseAddr(hop)
	return address, err == nil
}
