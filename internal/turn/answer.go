package turn

import (
	"context"
	"errors"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
)

// An answerer runs the agent's loop: it asks the model, runs the tools that the model
// calls, and asks again with their results.
type answerer struct {
	setup     *setup
	recorder  *recorder
	report    *report
	writer    *replyWriter
	retriever *retriever
	models    *modelCaller
	toolbox   *toolbox
	calls     *toolCaller
}

// answer loops until the model calls no tool, a call needs review, or the agent's
// maxSteps is reached. node is nil outside a flow.
func (a *answerer) answer(ctx context.Context, node *flow.Node) error {
	roles, err := a.models.rolesAt(node)
	if err != nil {
		return err
	}
	offered := a.toolbox.offeredAt(ctx, node)
	p := a.prompt(ctx, node, offered)
	a.writer.answered = true

	for step := 1; ; step++ {
		lastStep := step >= a.setup.agent.MaxSteps
		p.NoCalls = lastStep && step > 1 // the model must answer with what it has
		p.History = a.setup.history(a.recorder.window)
		reply, err := a.stream(ctx, roles, p)
		if err != nil {
			return err
		}
		if len(reply.Calls) == 0 {
			return nil
		}
		if p.NoCalls {
			a.report.note(errors.New("the model still called tools at the agent's maxSteps; those calls were dropped"))
			return nil
		}

		a.writer.output.endModelText()
		if err := a.calls.runModelCalls(ctx, reply, offered); err != nil {
			return err
		}
		if a.calls.awaitsReview() || lastStep {
			return nil
		}
	}
}

// prompt returns the prompt for a reply. The caller sets its History, which grows with each step.
func (a *answerer) prompt(ctx context.Context, node *flow.Node, offered []tools.Tool) prompt.Prompt {
	p := a.setup.prompt(a.recorder.session, a.recorder.window, node)
	p.Tools = describeTools(offered)
	p.Context.Passages = a.retriever.retrieve(ctx)
	return p
}

// stream gets one reply from the model, and writes its text to the user as it comes.
func (a *answerer) stream(ctx context.Context, roles []*models.Role, p prompt.Prompt) (model.Reply, error) {
	output := a.writer.output
	output.setStreaming(true)
	defer output.setStreaming(false)

	var text strings.Builder
	reply, err := a.models.complete(ctx, roles, p, output.readDelay, func(token string) {
		if a.writer.writeToken(token) {
			text.WriteString(token)
		}
	})
	if a.writer.overLimit() {
		err = context.Cause(ctx)
	}
	a.writer.keepModelText(text.String())

	if reply.Model != "" && reply.Model != a.report.Model {
		a.report.Model = reply.Model
		output.edit(func(t *sanitize.Turn) { t.SetModelID(reply.Model) })
	}
	if reply.Truncated {
		a.report.note(errors.New("the model stopped at its length limit; raise maxTokens for its role"))
	}
	return reply, err
}
