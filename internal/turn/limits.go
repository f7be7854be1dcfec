package turn

import (
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
)

// Limits bound what inputs and turns may use.
type Limits struct {
	Rates  *limit.Rates
	Turns  *limit.Slots
	Budget *limit.Budget
	// ModelOutputBytes bounds what the model may write in one turn. 0 means no limit.
	ModelOutputBytes int
}

// An admission records that an input is within the limits. A commit may be tried
// several times, and the input must count only once.
type admission struct {
	granted bool
	// slot is reserved for the turn that the input starts.
	slot limit.Slot
}

// A limiter checks inputs against the limits.
type limiter struct {
	limits    Limits
	telemetry *telemetry.Telemetry
}

// admit grants a, or returns the limit that refuses the input. s is the session before the input.
func (l *limiter) admit(a *admission, s *session.State, in Input) error {
	if a.granted || in.Always {
		return nil
	}
	if err := l.charge(a, s, in); err != nil {
		l.telemetry.Refused(err)
		return err
	}
	a.granted = true
	return nil
}

// charge counts against the sender's rate last, so that a refusal for another reason costs them nothing.
func (l *limiter) charge(a *admission, s *session.State, in Input) error {
	if s.BotMaySpeak() {
		if err := l.limits.Budget.Check(in.Agent.Account, in.Agent.ID, in.Agent.DailyTokens); err != nil {
			return err
		}
		if s.Turn.ID == "" {
			slot, err := l.limits.Turns.Take()
			a.slot = slot
			if err != nil {
				return err
			}
		}
	}
	return l.limits.Rates.Charge(in.Sender)
}

// slotFor moves the slot that a has reserved to a new turn. a may be nil. A turn with
// no reserved slot gets one even past the limit, because an acknowledgement or a
// timer has already promised that turn.
func (l *limiter) slotFor(a *admission) limit.Slot {
	if a == nil || !a.slot.Held() {
		return l.limits.Turns.Force()
	}
	slot := a.slot
	a.slot = limit.Slot{}
	return slot
}
