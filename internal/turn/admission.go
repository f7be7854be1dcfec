package turn

import (
	"cmp"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
)

// Limits are what an input must pass to be stored.
type Limits struct {
	Rates  *limit.Rates
	Turns  *limit.Slots
	Budget *limit.Budget
	// ModelOutputBytes bounds what the model may write in one turn; 0 lifts it.
	ModelOutputBytes int
}

// A pass is an input's way through the limits. It is granted once, however often
// its commit is decided again.
type pass struct {
	granted bool
	// slot goes to the turn that the input starts.
	slot limit.Slot
}

// grant lets a new input in. It charges the sender last, so that no other refusal costs them.
func (e *Engine) grant(p *pass, s *session.State, in Input) (err error) {
	if p.granted || in.Always {
		return nil
	}
	if s.BotMaySpeak() {
		err = e.Limits.Budget.Check(in.Agent.Account, in.Agent.ID, in.Agent.DailyTokens)
		if err == nil && s.Turn.ID == "" {
			p.slot, err = e.Limits.Turns.Take()
		}
	}
	if err == nil {
		err = e.Limits.Rates.Charge(in.Sender)
	}
	e.Telemetry.Refused(err)
	p.granted = err == nil
	return err
}

// turnSlot hands the pass's slot to a turn. A turn without one was promised
// earlier, by an acknowledgement or a timer, and cannot be refused.
func (e *Engine) turnSlot(p *pass) (slot limit.Slot) {
	if p == nil || !p.slot.Held() {
		return e.Limits.Turns.Force()
	}
	slot, p.slot = p.slot, slot
	return slot
}

// checkBudget stops a turn that would begin to use a model past the day's budget.
func (r *run) checkBudget() error {
	if r.asked {
		return nil
	}
	r.asked = true
	err := r.Limits.Budget.Check(r.agent.Account, r.agent.ID, r.agent.DailyTokens)
	r.Telemetry.Refused(err)
	return err
}

// spend counts a model call, by estimate where the provider reports no usage. A
// stream that is cancelled loses its usage, and is billed all the same.
func (r *run) spend(request *model.Request, reply model.Reply, written int) {
	input := reply.InputTokens
	if input == 0 && (written > 0 || len(reply.Calls) > 0 || r.ctx.Err() != nil) {
		input = models.RequestTokens(request)
	}
	output := cmp.Or(reply.OutputTokens, (written+models.BytesPerToken-1)/models.BytesPerToken)
	r.report.InputTokens += reply.InputTokens
	r.report.OutputTokens += reply.OutputTokens
	r.report.CachedTokens += reply.CachedTokens
	r.Telemetry.Tokens(r.ctx, r.agent.ID, input, output, reply.CachedTokens)
	if r.session.Kind != session.KindSandbox {
		r.Limits.Budget.Spend(r.agent.Account, r.agent.ID, input+output)
	}
}
