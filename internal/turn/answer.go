package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/flow"
	"github.com/turnway/turnway/internal/model"
	"github.com/turnway/turnway/internal/prompt"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tool"
	"github.com/turnway/turnway/sanitize"
)

const knowledgeOnlyNote = "Answer only from the knowledge base passages given here. If they do not hold the answer, say so."

// answer lets the model reply, calling tools as it needs, at a flow's node or with none.
func (r *run) answer(node *flow.Node) error {
	provider, err := r.provider(node)
	if err != nil {
		return err
	}
	tools := r.offeredTools(node)
	request := &model.Request{System: r.system(node), Tools: describe(tools)}
	if !r.plain {
		request.UITypes = r.channel.Types()
	}
	r.answered = true
	for step := 1; ; step++ {
		last := step >= r.agent.MaxSteps
		if last && step > 1 {
			request.Tools = nil // so that the model must answer with what it has
		}
		request.Messages = r.history().Messages()
		reply, err := r.stream(provider, request)
		if err != nil || len(reply.Calls) == 0 {
			return err
		}
		if last && step > 1 {
			r.note(errors.New("the model still called tools at the agent's maxSteps; those calls were dropped"))
			return nil
		}
		r.out.settle()
		if err := r.callTools(reply, tools); err != nil || len(r.reviews) > 0 || last {
			return err
		}
	}
}

// A speaker is a model role's provider.
type speaker struct {
	model.Provider
	kind string
}

func (r *run) provider(node *flow.Node) (speaker, error) {
	role := r.agent.Model
	if node != nil {
		role = cmp.Or(node.Model, role)
	}
	provider, ok := r.Models.Provider(role)
	if !ok {
		return speaker{}, fault.New(fault.ModelError, "this server has no model role %q; add it under models, or change the agent", role)
	}
	return speaker{provider, r.Models.Kind(role)}, nil
}

// stream sends one reply of the model to the output.
func (r *run) stream(provider speaker, request *model.Request) (model.Reply, error) {
	var text strings.Builder
	tooLong := func() bool { return r.Limits.ModelOutputBytes > 0 && r.written > r.Limits.ModelOutputBytes }
	lull, stop := r.out.listen()
	defer stop()
	request.Lull = lull
	reply, err := r.ask(provider, request, func(token string) {
		if r.written += len(token); tooLong() {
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

// ask makes every request to a model, and counts its tokens.
func (r *run) ask(provider speaker, request *model.Request, onText func(string)) (model.Reply, error) {
	if err := r.checkBudget(); err != nil {
		return model.Reply{}, err
	}
	ctx, span := r.Telemetry.Chat(r.ctx, provider.kind, provider.Name())
	before := r.written
	reply, err := provider.Stream(ctx, request, onText)
	span.Usage(reply.Model, reply.InputTokens, reply.OutputTokens)
	span.End(r.failureOf(err))
	r.spend(request, reply, r.written-before)
	r.report.InputTokens += reply.InputTokens
	r.report.OutputTokens += reply.OutputTokens
	return reply, err
}

func (r *run) system(node *flow.Node) string {
	system := prompt.System{Instructions: []string{r.agent.Instructions}, Variables: r.variables, Passages: r.retrieve()}
	if node != nil {
		system.Instructions = append(system.Instructions, node.Instructions)
	}
	if r.overrides.KnowledgeOnly {
		system.Instructions = append(system.Instructions, knowledgeOnlyNote)
	} else if len(r.agent.Nodes) > 0 {
		system.Actions = prompt.Actions(r.window)
	}
	if !r.plain {
		system.Format = r.channel.Prompt()
	}
	return system.String()
}

func (r *run) history() prompt.History {
	h := prompt.History{Window: r.window, TurnID: r.turn.ID, UIEngine: !r.plain, Tokens: r.agent.ContextTokens}
	if r.overrides.History != nil {
		from := slices.IndexFunc(r.window, func(e session.Entry) bool { return e.Seq >= r.turn.Input.Seq })
		h.Earlier, h.Window = h.FromTurns(r.overrides.History), r.window[max(from, 0):]
	} else if r.window[0].Seq == 1 {
		h.Earlier = h.FromTurns(r.seed.History)
	}
	return h
}

// testTool tries one tool for an editor, and says how it went.
func (r *run) testTool() error {
	test := r.overrides.ToolTest
	def, err := test.Find(r.agent)
	if err != nil {
		return err
	}
	tools, problems := r.Tools.Resolve(r.ctx, []tool.Definition{def}, r.scope())
	report := func(text string) { r.say("The tool `" + def.Name + "` " + text) }
	switch {
	case len(tools) == 0:
		report("cannot be used: " + cmp.Or(errors.Join(problems...), errors.New("it offers no action")).Error())
		return nil
	case test.Mode == TestValidate:
		report("is valid.")
		return nil
	}
	provider, err := r.provider(nil)
	if err != nil {
		return err
	}
	request := &model.Request{System: r.system(nil), Messages: r.history().Messages(), Tools: describe(tools), ForceTool: tools[0].Name}
	reply, err := r.ask(provider, request, func(string) {})
	if err != nil {
		return err
	}
	if len(reply.Calls) == 0 {
		report("was not tested, as the model made no call.")
		return nil
	}
	reply.Calls = reply.Calls[:1]
	if err := r.callTools(reply, tools); err != nil {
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
