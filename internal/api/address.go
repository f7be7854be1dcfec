package api

import (
	"context"
	"net/http"
	"net/netip"
)

type addressKey struct{}

// WithClientAddress returns the context for a request from this address.
func WithClientAddress(ctx context.Context, address netip.Addr) context.Context {
	return context.WithValue(ctx, addressKey{}, address)
}

// ClientAddress returns the address that limits are counted for. Behind a trusted
// proxy, it is not the request's RemoteAddr.
func ClientAddress(r *http.Request) netip.Addr {
	address, _ := r.Context().Value(addressKey{}).(netip.Addr)
	return address
}
