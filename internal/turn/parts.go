package turn

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/session"
)

// A runFactory makes runs, and gives each part of a run only what that part uses.
type runFactory struct {
	options Options
	sealer  sealer
	halted  context.Context
}

// newRun prepares an attempt at the turn that s has just started.
func (f *runFactory) newRun(s *session.Session, j journal, allowed allowance) *run {
	o := &f.options
	r := &run{
		journal:      j,
		allowance:    allowed,
		halted:       f.halted,
		logger:       o.Logger,
		telemetry:    o.Telemetry,
		remoteAgents: o.RemoteAgents,
	}
	r.setup = setup{turn: s.Turn, began: time.Now()}
	r.report.TurnID = s.Turn.ID
	r.loader = loader{agents: o.Agents, sealer: f.sealer}
	r.recorder = recorder{
		journal:   j,
		telemetry: o.Telemetry,
		halted:    f.halted,
		turnID:    s.Turn.ID,
		session:   s,
	}
	r.urls = groundedURLs{
		log:      f.sealer.log,
		halted:   f.halted,
		setup:    &r.setup,
		recorder: &r.recorder,
	}
	r.writer = replyWriter{
		journal:       j,
		interval:      o.SnapshotInterval,
		maxModelBytes: o.Limits.ModelOutputBytes,
		setup:         &r.setup,
		recorder:      &r.recorder,
		urls:          &r.urls,
	}
	r.retriever = retriever{
		knowledge: o.Knowledge,
		telemetry: o.Telemetry,
		setup:     &r.setup,
		recorder:  &r.recorder,
		report:    &r.report,
		urls:      &r.urls,
	}
	r.models = modelCaller{
		roles:     o.Models,
		budget:    o.Limits.Budget,
		allowance: &r.allowance,
		telemetry: o.Telemetry,
		setup:     &r.setup,
		recorder:  &r.recorder,
		report:    &r.report,
	}
	r.toolbox = toolbox{
		registry: o.Tools,
		setup:    &r.setup,
		recorder: &r.recorder,
		report:   &r.report,
	}
	r.calls = toolCaller{
		sealer:   f.sealer,
		halted:   f.halted,
		setup:    &r.setup,
		recorder: &r.recorder,
		writer:   &r.writer,
		executor: executor{
			registry:  o.Tools,
			sessions:  o.Sessions,
			telemetry: o.Telemetry,
			halted:    f.halted,
			recorder:  &r.recorder,
			toolbox:   &r.toolbox,
			writer:    &r.writer,
			urls:      &r.urls,
		},
	}
	r.answerer = answerer{
		setup:     &r.setup,
		recorder:  &r.recorder,
		report:    &r.report,
		writer:    &r.writer,
		retriever: &r.retriever,
		models:    &r.models,
		toolbox:   &r.toolbox,
		calls:     &r.calls,
	}
	r.walker = walker{
		contacts: o.Contacts,
		setup:    &r.setup,
		recorder: &r.recorder,
		report:   &r.report,
		writer:   &r.writer,
		models:   &r.models,
		toolbox:  &r.toolbox,
		calls:    &r.calls,
		answerer: &r.answerer,
	}
	return r
}
