package turn

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/stack"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

const turnTimeout = 10 * time.Minute

var (
	// errStopped ends a run whose turn was cancelled, interrupted or taken over by a person.
	errStopped  = errors.New("the turn was stopped")
	errTimedOut = fault.New(fault.Timeout, "the turn ran for more than %v", turnTimeout)
)

// A run is one attempt at a turn. It and its parts belong to one goroutine, unless
// a comment says otherwise.
type run struct {
	journal      journal
	allowance    allowance
	halted       context.Context
	logger       *slog.Logger
	telemetry    *telemetry.Telemetry
	remoteAgents remoterun.Dialer

	setup     setup
	report    report
	loader    loader
	recorder  recorder
	urls      groundedURLs
	writer    replyWriter
	retriever retriever
	models    modelCaller
	toolbox   toolbox
	calls     toolCaller
	answerer  answerer
	walker    walker
	// remote is nil unless a remote agent answers.
	remote *remoteAnswerer
}

// run takes the turn from its start to its last commit.
func (r *run) run() {
	stack.Reserve()
	turn := &r.setup.turn
	traced, span := r.telemetry.Turn(r.journal.context(), turn.Input.Options.TraceParent, r.recorder.session.Head.Agent, turn.ID)

	ctx, abort := context.WithCancelCause(traced)
	defer abort(nil)
	stopWatchingHalt := context.AfterFunc(r.halted, func() { abort(errHalted) })
	defer stopWatchingHalt()
	timeout := time.AfterFunc(turnTimeout, func() { abort(errTimedOut) })
	defer timeout.Stop()

	var err error
	if panicked := fault.CatchPanic(func() { err = r.work(ctx, abort) }); panicked != nil {
		err = panicked
	}
	// The allowance is freed before the last commit, because its reader may send again at once.
	r.allowance.release()
	r.finish(ctx, span, err)
}

func (r *run) work(ctx context.Context, abort context.CancelCauseFunc) error {
	if err := retryDuringOutage(r.halted, r.load); err != nil {
		return err
	}
	r.report.Model = r.models.firstModelName()
	r.writer.open(r.report.Model, abort)

	if err := r.calls.runConfirmed(ctx); err != nil {
		return err
	}
	if r.setup.turn.Through == 0 {
		return nil // there is no input to answer
	}
	return r.respond(ctx)
}

// load reads the session's recent events and the agent.
func (r *run) load() error {
	if err := r.recorder.loadWindow(); err != nil {
		return err
	}
	return r.loader.load(r.halted, r.recorder.session, &r.setup)
}

// respond chooses how the turn's input is answered.
func (r *run) respond(ctx context.Context) error {
	switch {
	case r.setup.overrides.ToolTest != nil:
		return r.answerer.testTool(ctx)
	case r.walker.timerIsStale():
		return nil
	case r.setup.greets():
		r.writer.say(r.setup.variables.Fill(r.setup.agent.Greeting))
		return nil
	case r.setup.agent.Remote != nil:
		r.remote = r.newRemoteAnswerer()
		return r.remote.answer(ctx)
	case r.setup.runsFlow():
		return r.walker.walk(ctx)
	default:
		return r.answerer.answer(ctx, nil)
	}
}

// A report collects what the turn's last event tells the agent's editors.
type report struct {
	session.Report
}

const maxNotes = 20

// note adds problems that did not stop the turn.
func (r *report) note(problems ...error) {
	for _, problem := range problems {
		if len(r.Notes) < maxNotes {
			r.Notes = append(r.Notes, problem.Error())
		}
	}
}
