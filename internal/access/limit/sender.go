package limit

import "net/netip"

// A Sender is who is counted: a key, or a visitor and their address. The zero
// Sender has no limit of its own.
type Sender struct {
	Key string
	// Visitor names a signed identity, or else one conversation.
	Visitor string
	// Address is zero if it is not known, as for a channel's user.
	Address netip.Addr
}

// VisitorName is a Sender's Visitor. subject is empty unless the visitor is signed,
// and such a visitor is one sender in all their sessions with the agent.
func VisitorName(agent, session, subject string) string {
	if subject != "" {
		return agent + "/" + subject
	}
	return session
}

// A source is one of the things that a Sender is counted under.
type source struct {
	// Exactly one of these is set.
	key     string
	visitor string
	address netip.Addr
}

// String is the source as a refusal names it.
func (s source) String() string {
	switch {
	case s.key != "":
		return "this key"
	case s.visitor != "":
		return "this visitor"
	}
	return "this address"
}

// A share is the part of a limit that one source may use.
type share struct {
	source source
	limit  int
}

// shares applies an address's limit to the sender. One visitor gets half of it, so that
// they leave some for others at their address. A key, or a limit of 0, has no shares.
func (s Sender) shares(perAddress int) []share {
	if perAddress == 0 {
		return nil
	}
	var shares []share
	if s.Address.IsValid() {
		shares = append(shares, share{source: source{address: s.Address}, limit: perAddress})
	}
	if s.Visitor != "" {
		shares = append(shares, share{source: source{visitor: s.Visitor}, limit: max(1, perAddress/2)})
	}
	return shares
}
