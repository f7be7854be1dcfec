package access

import (
	"context"
	"net/netip"
	"strings"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
)

// Keys is the part of a keys.Store that a Guard reads.
type Keys interface {
	Authenticate(ctx context.Context, secret string) (*keys.Key, error)
	Get(ctx context.Context, id string) (*keys.Key, error)
}

// Agents is the part of an agent.Registry that a Guard reads.
type Agents interface {
	Get(ctx context.Context, id string) (*agent.Agent, error)
}

// A Guard checks credentials against keys and agents as they are now.
type Guard struct {
	Keys   Keys
	Agents Agents
}

// Bearer returns the secret of an Authorization header, if it is "Bearer SECRET".
func Bearer(header string) (secret string, ok bool) {
	scheme, secret, _ := strings.Cut(header, " ")
	secret = strings.TrimSpace(secret)
	if !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return "", false
	}
	return secret, true
}

// User returns the holder of an API key.
func (g *Guard) User(ctx context.Context, secret string) (*Caller, error) {
	key, err := g.Keys.Authenticate(ctx, secret)
	if err != nil {
		return nil, err
	}
	return &Caller{Key: key}, nil
}

// Credentials are what a socket presented.
type Credentials struct {
	// User is the holder of the upgrade's Authorization header, if it had one.
	User *Caller
	// Key is that header's secret instead, if it could not be checked at the time.
	Key string
	// Token is an API key or a signed visitor token.
	Token string
	// Origin is the upgrade's Origin header.
	Origin string
	// TraceParent is the upgrade's traceparent header, unchecked.
	TraceParent string
	// Address is the client's.
	Address netip.Addr
	// SocketClaim counts the socket against Address while it is a visitor's. It may be nil.
	SocketClaim *limit.SocketClaim
}

// Identify returns the caller. A visitor's token and origin are checked by Agent.
func (g *Guard) Identify(ctx context.Context, c Credentials) (*Caller, error) {
	caller, err := g.identify(ctx, c)
	if err != nil {
		return nil, err
	}
	if caller.Visitor() {
		return caller, c.SocketClaim.Acquire()
	}
	c.SocketClaim.Release()
	return caller, nil
}

// identify goes by the token, or without one by the upgrade's header.
func (g *Guard) identify(ctx context.Context, c Credentials) (*Caller, error) {
	switch {
	case c.Token != "" && !looksLikeJWT(c.Token):
		return g.User(ctx, c.Token)
	case c.Token == "" && c.Key != "":
		return g.User(ctx, c.Key)
	case c.Token == "" && c.User != nil:
		return g.refresh(ctx, c.User) // a socket may outlive its key
	}
	return &Caller{token: c.Token, origin: c.Origin, address: c.Address}, nil
}

// Agent returns the agent if the caller has at least this role in it.
func (g *Guard) Agent(ctx context.Context, c *Caller, id string, need Role) (*agent.Agent, error) {
	a, err := g.Agents.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := c.Require(a, need); err != nil {
		return nil, err
	}
	if c.Visitor() {
		if err := c.admitVisitor(a); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// Recheck repeats Identify and Agent for a subscription that is already open.
func (g *Guard) Recheck(ctx context.Context, c *Caller, agentID string) (*Caller, *agent.Agent, error) {
	c, err := g.refresh(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	a, err := g.Agent(ctx, c, agentID, Viewer)
	return c, a, err
}

func (g *Guard) refresh(ctx context.Context, c *Caller) (*Caller, error) {
	fresh := *c
	if c.Visitor() {
		return &fresh, nil
	}
	var err error
	fresh.Key, err = g.Keys.Get(ctx, c.ID)
	return &fresh, err
}
