package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/internal/turn/prompt"
	"github.com/turnway/turnway/sanitize"
)

// answer lets the model reply, calling tools as it needs, at a flow's node or with none.
func (r *run) answer(node *flow.Node) error {
	models, err := r.models(node)
	if err != nil {
		return err
	}
	offered := r.offeredTools(node)
	p := r.promptAt(node, offered)
	r.answered = true
	for step := 1; ; step++ {
		last := step >= r.agent.MaxSteps
		p.NoCalls = last && step > 1 // so that the model must answer with what it has
		p.History = r.history()
		reply, err := r.stream(models, p)
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		if p.NoCalls {
			r.note(errors.New("the model still called tools at the agent's maxSteps; those calls were dropped"))
			return nil
		}
		r.out.settle()
		if err := r.callTools(reply, offered); err != nil || len(r.reviews) > 0 || last {
			return err
		}
	}
}

// models returns the role that answers at a node, or with none, and then its fallbacks.
func (r *run) models(node *flow.Node) ([]*models.Role, error) {
	role := r.agent.Model
	if node != nil {
		role = cmp.Or(node.Model, role)
	}
	chain := r.Models.Chain(role)
	if chain == nil {
		return nil, fault.New(fault.ModelError, "this server has no model role %q; add it under models, or change the agent", role)
	}
	return chain, nil
}

// stream sends one reply of the model to the output.
func (r *run) stream(models []*models.Role, p prompt.Prompt) (model.Reply, error) {
	var text strings.Builder
	tooLong := func() bool { return r.Limits.ModelOutputBytes > 0 && r.written > r.Limits.ModelOutputBytes }
	lull, stop := r.out.listen()
	defer stop()
	reply, err := r.ask(models, p, lull, func(token string) {
		r.written += len(token)
		if tooLong() {
			r.abort(fault.New(fault.ModelError, "the model wrote more than limits.modelOutputBytes (%d bytes)", r.Limits.ModelOutputBytes))
			return
		}
		text.WriteString(token)
		r.out.write(token)
	})
	if tooLong() {
		err = context.Cause(r.ctx)
	}
	if text.Len() > 0 {
		r.said = append(r.said, session.Utterance{Text: text.String()})
	}
	if reply.Model != "" && reply.Model != r.report.Model {
		r.report.Model = reply.Model
		r.out.edit(func(t *sanitize.Turn) { t.SetModelID(reply.Model) })
	}
	if reply.Truncated {
		r.note(errors.New("the model stopped at its length limit; raise maxTokens for its role"))
	}
	return reply, err
}

// testTool tries one tool for an editor, and says how it went.
func (r *run) testTool() error {
	test := r.overrides.ToolTest
	def, err := test.Find(r.agent)
	if err != nil {
		return err
	}
	offered, problems := r.Tools.Resolve(r.ctx, []tools.Definition{def}, r.scope())
	report := func(text string) { r.say("The tool `" + def.Name + "` " + text) }
	switch {
	case len(offered) == 0:
		report("cannot be used: " + cmp.Or(errors.Join(problems...), errors.New("it offers no action")).Error())
		return nil
	case test.Mode == TestValidate:
		report("is valid.")
		return nil
	}
	models, err := r.models(nil)
	if err != nil {
		return err
	}
	p := r.promptAt(nil, offered)
	p.History = r.history()
	p.ForceTool = offered[0].Name
	reply, err := r.ask(models, p, nil, func(string) {})
	if err != nil {
		return err
	}
	if len(reply.Calls) == 0 {
		report("was not tested, as the model made no call.")
		return nil
	}
	reply.Calls = reply.Calls[:1]
	if err := r.callTools(reply, offered); err != nil {
		return err
	}
	for _, e := range slices.Backward(r.window) {
		if result, ok := e.Payload.(*session.ToolResult); ok {
			report("gave the status `" + result.Status + "`:\n\n    " + string(result.Output))
			break
		}
	}
	return nil
}
