package limit

import (
	"fmt"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// A turn may pass a limit by marginPercent of it, or by minMargin tokens if that is
	// more. So a turn that has begun can finish, and a small budget can be used up.
	marginPercent = 5
	minMargin     = 8000
	// minAddressTokens is the least share of an address, so that a share fits a conversation.
	minAddressTokens = 100_000

	// reservedRetryAfter is the wait of a sender whose tokens other turns have reserved.
	reservedRetryAfter = 5 * time.Second
	// requestPollInterval is how often a request that waits for others looks again.
	requestPollInterval = 25 * time.Millisecond
)

// A Budget holds each agent to its tokens for the day, and each sender to a share of
// them. It is safe for concurrent use.
type Budget struct {
	ledger         *Ledger
	perDay         int
	addressPercent int
}

// NewBudget returns a Budget that counts in ledger.
func NewBudget(c Config, ledger *Ledger) *Budget {
	return &Budget{ledger: ledger, perDay: c.AgentTokensPerDay, addressPercent: c.AddressTokensPercent}
}

// A Spender is whose tokens a turn uses.
type Spender struct {
	Account string
	Agent   string
	// DailyTokens is the agent's own limit, or 0.
	DailyTokens int
	Sender      Sender
	// AddressDigest stands in for the Sender's address if that is not known. It may be empty.
	AddressDigest string
}

// A Cost is what a request to a model may use, in tokens.
type Cost struct {
	Likely int
	// Most allows for text with a token in each byte, and for a long reply.
	Most int
}

// A tokenLimit is one of the limits that a turn's tokens count against.
type tokenLimit struct {
	counter *counter
	// tokens is 0 if the counter only counts.
	tokens  int
	setting string
	// who is the limit's holder, as a refusal names them.
	who string
}

func (t tokenLimit) ceiling() int {
	return t.tokens + max(percentOf(t.tokens, marginPercent), minMargin)
}

func (t tokenLimit) refusal(wait time.Duration, problem string) error {
	return refusal(fault.RateLimited, t.setting, wait, fmt.Sprintf("%s %s its %d tokens for today", t.who, problem, t.tokens))
}

// checkSpent refuses a request that what has been spent leaves no room for.
func (t tokenLimit) checkSpent(tokens int, turnHasBegun bool) error {
	spent := t.counter.spent
	switch {
	case t.tokens == 0:
		return nil
	case spent >= t.tokens && !turnHasBegun:
		return t.refusal(untilTomorrow(), "has used")
	case spent+tokens > t.ceiling():
		return t.refusal(untilTomorrow(), "has too few left for this message of")
	}
	return nil
}

// fitsBeside reports whether tokens fit beside what other turns hold. One turn alone always does.
func (t tokenLimit) fitsBeside(held, tokens int) bool {
	return t.tokens == 0 || held == 0 || t.counter.spent+held+tokens <= t.tokens
}

// limitsOf returns the agent's limit, and then the sender's. The caller holds the ledger's mu.
func (b *Budget) limitsOf(s Spender) []tokenLimit {
	agent := tokenLimit{tokens: b.perDay, setting: "limits.agentTokensPerDay"}
	if s.DailyTokens > 0 && (b.perDay == 0 || s.DailyTokens < b.perDay) {
		agent = tokenLimit{tokens: s.DailyTokens, setting: "dailyTokens"}
	}
	agent.who = "the agent"
	agent.counter = b.ledger.counter(counterKey{day: today(), account: s.Account, agent: s.Agent})
	limits := []tokenLimit{agent}
	if agent.tokens == 0 || b.addressPercent == 0 {
		return limits
	}

	perAddress := max(percentOf(agent.tokens, b.addressPercent), minAddressTokens)
	addShare := func(key counterKey, s share) {
		limits = append(limits, tokenLimit{
			counter: b.ledger.counter(key),
			tokens:  s.limit,
			setting: "limits.addressTokensPercent",
			who:     s.source.String(),
		})
	}
	for _, share := range s.Sender.shares(perAddress) {
		addShare(b.keyOf(s, share.source), share)
	}
	if s.AddressDigest != "" && !s.Sender.Address.IsValid() {
		addShare(counterKey{day: today(), digest: s.AddressDigest}, share{limit: perAddress})
	}
	return limits
}

func (b *Budget) keyOf(s Spender, who source) counterKey {
	return b.ledger.sourceKey("tokens of "+s.Account+"/"+s.Agent, who)
}

// AddressDigest returns what a later turn needs to count against the sender's address, on any
// node. It differs for each agent and day, and is empty if the sender has no address.
func (b *Budget) AddressDigest(s Spender) string {
	if !s.Sender.Address.IsValid() {
		return ""
	}
	return b.keyOf(s, source{address: s.Sender.Address}).digest
}

// Reserve sets a turn's estimate aside, or refuses the turn with RATE_LIMITED.
func (b *Budget) Reserve(s Spender, estimate int) (*Reservation, error) {
	b.ledger.mu.Lock()
	defer b.ledger.mu.Unlock()
	limits := b.limitsOf(s)
	for _, limit := range limits {
		if err := limit.checkSpent(estimate, false); err != nil {
			return nil, err
		}
	}
	for _, limit := range limits {
		if !limit.fitsBeside(limit.counter.reserved, estimate) {
			return nil, limit.refusal(reservedRetryAfter, "has running turns that may use the rest of")
		}
	}
	return b.newReservation(limits, estimate), nil
}

// Force returns a Reservation for a turn that was promised earlier. Its requests may still be refused.
func (b *Budget) Force(s Spender) *Reservation {
	b.ledger.mu.Lock()
	defer b.ledger.mu.Unlock()
	return b.newReservation(b.limitsOf(s), 0)
}
