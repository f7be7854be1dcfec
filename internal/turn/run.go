package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/stack"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
)

const (
	turnTimeout = 10 * time.Minute
	// outagePatience is how long a turn waits for the database before it lets go
	// of its lease, to be tried again once the database is back.
	outagePatience = 5 * time.Minute
)

var (
	// errStopped ends a run whose turn was cancelled, interrupted or taken over.
	errStopped  = errors.New("the turn was stopped")
	errTimedOut = fault.New(fault.Timeout, "the turn ran for more than %v", turnTimeout)
)

// A run is one attempt at a turn, on one goroutine.
type run struct {
	*Engine
	journal    journal
	slot       limit.Slot
	unrecorded bool
	began      time.Time
	ctx        context.Context
	abort      context.CancelCauseFunc

	// session is as of the run's last commit, and window ends there.
	session *session.Session
	window  []session.Entry
	turn    session.Turn

	agent     *agent.Agent
	overrides *Overrides
	seed      *Seed
	channel   sanitize.Channel
	plain     bool
	variables prompt.Variables

	out      *output
	written  int // bytes, by the model
	asked    bool
	answered bool
	grounds  grounds
	passages []knowledge.Passage
	searched bool
	// refused holds the parts of the prompt that a provider has refused in this run.
	refused []prompt.Guess

	// What the next commit brings with it: the output since the last call, and the
	// flow's moves.
	said     []session.Utterance
	deferred []session.Payload

	// What the last commit brings.
	report  session.Report
	reviews []pendingCall
	blocked string
}

func (e *Engine) newRun(s *session.Session, j journal, p *pass) *run {
	return &run{Engine: e, journal: j, slot: e.turnSlot(p), began: time.Now(), session: s, turn: s.Turn, report: session.Report{TurnID: s.Turn.ID}}
}

func (r *run) run() {
	stack.Reserve()
	traced, span := r.Telemetry.Turn(r.journal.context(), r.turn.Input.Options.TraceParent, r.session.Head.Agent, r.turn.ID)
	r.ctx, r.abort = context.WithCancelCause(traced)
	defer r.abort(nil)
	defer context.AfterFunc(r.halted, func() { r.abort(errHalted) })()
	defer time.AfterFunc(turnTimeout, func() { r.abort(errTimedOut) }).Stop()
	var err error
	if panicked := catchPanic(func() { err = r.work() }); panicked != nil {
		err = panicked
	}
	r.slot.Release() // before the last commit, whose reader may send again at once
	r.finish(span, err)
}

// catchPanic returns a panic in step as an error, so that it fails one turn and not the node.
func catchPanic(step func()) (panicked error) {
	defer func() {
		if p := recover(); p != nil {
			panicked = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	step()
	return nil
}

func (r *run) work() error {
	if err := r.outlast(r.prepare); err != nil {
		return err
	}
	r.openOutput()
	if err := r.runConfirmed(); err != nil || r.turn.Through == 0 {
		return err
	}
	switch greets := r.turn.Input.Trigger == session.TriggerStart && !r.turn.Resumed && r.agent.Greeting != ""; {
	case r.overrides.ToolTest != nil:
		return r.testTool()
	case r.timerIsStale():
		return nil
	case greets:
		r.say(r.variables.Fill(r.agent.Greeting))
		return nil
	case !r.overrides.KnowledgeOnly && (len(r.agent.Nodes) > 0 || r.turn.Input.Options.AsFlow):
		return r.walk()
	}
	return r.answer(nil)
}

// prepare reads the window and the agent, with the editor's changes to it.
func (r *run) prepare() (err error) {
	s := r.session
	input := r.turn.Input
	r.window, err = s.Window(r.halted)
	if err != nil {
		return err
	}
	if r.overrides == nil && input.Options.Overridden {
		if err := r.unseal(r.halted, s, input.Seq, &r.overrides); err != nil {
			return err
		}
	}
	if r.seed == nil && s.Seeded {
		if err := r.unseal(r.halted, s, 1, &r.seed); err != nil {
			return err
		}
	}
	r.overrides = cmp.Or(r.overrides, &Overrides{})
	r.seed = cmp.Or(r.seed, &Seed{})

	var stored *agent.Agent
	if !r.overrides.Whole {
		stored, err = r.Agents.Get(r.halted, s.Head.Agent)
		if err != nil {
			return err
		}
		if stored.Account != s.Head.Account {
			return agent.ErrNotFound(s.Head.Agent)
		}
	}
	r.agent, err = r.overrides.Apply(r.Agents, stored, s.Head.Account, s.Owner)
	if err != nil {
		return err
	}
	r.channel = sanitize.ChannelOf(s.Origin)
	r.plain = input.Options.Plain || !r.agent.UIEngine
	r.variables = prompt.Variables{}
	r.variables.Set(r.agent.Variables, true)
	r.variables.Set(r.seed.Variables, true)
	r.variables.Set(s.Inputs, false)
	r.variables.Set(s.Flow.Variables, false)
	r.variables.Set(r.overrides.Variables, true)
	return nil
}

// openOutput starts the turn's text, with what an earlier attempt had committed of it.
func (r *run) openOutput() {
	label := uiLabel + r.turn.ID
	if r.plain {
		label = plainLabel + r.turn.ID
	}
	if chain := r.Models.Chain(r.agent.Model); chain != nil {
		r.report.Model = chain[0].Name()
	}
	r.out = &output{
		interval: r.SnapshotInterval,
		abort:    r.abort,
		publish:  func(snapshot []byte) { r.journal.publish(label, snapshot) },
		turn: sanitize.NewTurn(sanitize.Policy{
			Channel: r.channel, Grounded: r.grounded, AllowedURLs: r.agent.AllowedURLs,
			AnyURL: r.agent.URLPolicy != agent.URLsGrounded, Fallback: r.agent.FallbackMessage,
		}, sanitize.TurnOptions{ID: r.turn.ID, ModelID: r.report.Model, TS: r.began.Unix(), Plain: r.plain}),
	}
	if r.session.TakenBy != "" {
		r.out.publish = func([]byte) {}
	}
	if r.turn.Attempt == 1 {
		return
	}
	for _, e := range r.window {
		if call, ok := e.Payload.(*session.ToolCall); ok && call.TurnID == r.turn.ID {
			r.repeat(call.Said)
		}
	}
}

func (r *run) repeat(said []session.Utterance) {
	for _, u := range said {
		if u.Fixed {
			r.out.edit(func(t *sanitize.Turn) { t.Say(u.Text) })
		} else {
			r.answered = true
			r.out.write(u.Text)
			r.out.settle()
		}
	}
}

// say adds a text that no model wrote.
func (r *run) say(text string) {
	if text != "" {
		fixed := []session.Utterance{{Text: text, Fixed: true}}
		r.said = append(r.said, fixed...)
		r.repeat(fixed)
	}
}

// commit adds events under the turn's lease, waiting out an outage. A failed
// commit may have landed, so decide must check what it finds.
func (r *run) commit(decide func(*session.Tx) error) (err error) {
	span := r.Telemetry.Commit(r.ctx)
	defer func() { span.End(r.failureOf(err)) }()
	return r.outlast(func() error {
		s, err := r.journal.commit(r.session, decide)
		if err != nil {
			return err
		}
		if base := s.Seq - int64(len(s.Added)); base != r.session.Seq && s.Turn.ID == r.turn.ID {
			// Others have written, or a commit that seemed to fail did not.
			window, err := s.Window(r.halted)
			if err != nil {
				return err
			}
			r.window = window
		} else {
			r.window = append(r.window, s.Added...)
		}
		r.session = s
		return nil
	})
}

// outlast repeats a step for as long as the database is unavailable.
func (r *run) outlast(step func() error) error {
	began := time.Now()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := step()
		if !fault.Is(err, fault.Unavailable) || time.Since(began) > outagePatience {
			return err
		}
		select {
		case <-r.halted.Done():
			return errHalted
		case <-time.After(pause):
		}
	}
}

// note tells the agent's editors of something that did not stop the turn.
func (r *run) note(problems ...error) {
	const maxNotes = 20
	for _, problem := range problems {
		if len(r.report.Notes) < maxNotes {
			r.report.Notes = append(r.report.Notes, problem.Error())
		}
	}
}
