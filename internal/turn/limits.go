package turn

import (
	"cmp"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
)

// The size of a reply is not known before it is written.
const (
	likelyReplyTokens = 500
	longReplyTokens   = 8000
)

// Limits bound what inputs and turns may use.
type Limits struct {
	Meters *limit.Meters
	Turns  *limit.TurnSlots
	Budget *limit.Budget
	// ModelOutputBytes bounds what the model may write in one turn. 0 means no limit.
	ModelOutputBytes int
}

// An allowance is what one turn holds of the limits.
type allowance struct {
	sender limit.Sender
	slot   limit.Slot
	// tokens is nil for a turn that has reserved none yet.
	tokens *limit.Reservation
}

// release may be repeated.
func (a *allowance) release() {
	a.slot.Release()
	a.tokens.Release()
}

// An admission records that an input is within the limits. A commit may be tried
// several times, and the input must count only once.
type admission struct {
	granted bool
	// allowance is reserved for the turn that the input starts.
	allowance
}

// A limiter checks inputs against the limits.
type limiter struct {
	limits    Limits
	telemetry *telemetry.Telemetry
}

// admit grants a, or returns the limit that refuses the input. before is the session
// without the input, and tx has just added it.
func (l *limiter) admit(a *admission, before *session.State, tx *session.Tx, in Input) error {
	if a.granted || in.Always {
		return nil
	}
	if err := l.charge(a, before, tx, in); err != nil {
		l.telemetry.Refused(err)
		return err
	}
	a.granted = true
	return nil
}

// charge takes the slot first, so that a full node always answers BUSY. It counts against the
// sender's meters last, so that a refusal for another reason costs them nothing.
func (l *limiter) charge(a *admission, before *session.State, tx *session.Tx, in Input) (err error) {
	if before.BotMaySpeak() {
		if before.Turn.ID == "" {
			a.slot, err = l.limits.Turns.Take(in.Sender)
		} else {
			err = l.limits.Turns.CheckQueued(in.Sender)
		}
		if err != nil {
			return err
		}
		a.tokens, err = l.limits.Budget.Reserve(spenderOf(in.Agent, in.Sender), estimateTurn(in))
		if err != nil {
			return err
		}
	}
	return l.limits.Meters.ChargeMessage(in.Sender, tx.Bytes())
}

// allowanceFor gives a new turn of s what the change has reserved. A turn with no reserved
// slot gets one even past the limit, because an acknowledgement or a timer has promised it.
func (l *limiter) allowanceFor(s *session.Session, c change) allowance {
	if c.admission == nil || !c.admission.slot.Held() {
		sender := cmp.Or(c.sender, visitorOf(s))
		return allowance{sender: sender, slot: l.limits.Turns.Force(sender)}
	}
	reserved := c.admission.allowance
	reserved.sender = c.sender
	c.admission.allowance = allowance{}
	return reserved
}

// visitorOf is who a turn is counted against when no caller is at hand. It is zero for a user's session.
func visitorOf(s *session.Session) limit.Sender {
	if s.Owner != "" {
		return limit.Sender{}
	}
	return limit.Sender{Visitor: limit.VisitorName(s.Head.Agent, s.Head.Session, s.Subject)}
}

func spenderOf(a *agent.Agent, sender limit.Sender) limit.Spender {
	return limit.Spender{Account: a.Account, Agent: a.ID, DailyTokens: a.DailyTokens, Sender: sender}
}

// estimateTurn is a turn's tokens as far as its input tells. The turn corrects it once it has built its request.
func estimateTurn(in Input) int {
	message := models.MessageTokens(model.Message{Text: in.Message.Text, Images: in.Message.Images})
	instructions := len(in.Agent.Instructions) / models.BytesPerToken
	return instructions + min(message, in.Agent.ContextTokens) + likelyReplyTokens
}

func costOf(input int) limit.Cost {
	return limit.Cost{Likely: input + likelyReplyTokens, Most: input*models.BytesPerToken + longReplyTokens}
}
