package turn

import (
	"context"
	"fmt"
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/internal/turn/prompt"
)

// route returns the id of the node that follows a start node or an answering node, or ""
// to stay. It asks the model if there are variables to capture or edges with conditions.
func (w *walker) route(ctx context.Context, node *flow.Node) (string, error) {
	choices := slices.DeleteFunc(w.graph().Exits(node), func(edge flow.Edge) bool { return edge.Condition == "" })
	if len(choices) > 0 || len(node.Capture) > 0 {
		w.writer.output.endModelText()
		routing, err := w.askRoute(ctx, node, choices)
		if err != nil {
			return "", w.routingFailed(ctx, node, err)
		}
		w.capture(node, routing)
		if routing.Next != "" {
			return routing.Next, nil
		}
	}

	// An edge without a condition is taken once every variable is known.
	for _, capture := range node.Capture {
		if _, known := w.setup.variables[capture.Name]; !known {
			return "", nil
		}
	}
	next := node.Next("")
	if next == "" && !w.writer.answered {
		return "", w.answerer.answer(ctx, node)
	}
	return next, nil
}

// routingFailed returns err, unless the user already has an answer. Then it only notes it.
func (w *walker) routingFailed(ctx context.Context, node *flow.Node, err error) error {
	if ctx.Err() != nil || !w.writer.answered {
		return err
	}
	w.report.note(fmt.Errorf("node %s stays, as the model could not pick a way on: %w", node.ID, err))
	return nil
}

// capture sets the node's variables that the model has found.
func (w *walker) capture(node *flow.Node, routing flow.Routing) {
	for _, capture := range node.Capture {
		value, found := routing.Variables[capture.Name]
		if !found {
			continue
		}
		w.setup.variables[capture.Name] = prompt.Variable{Value: value}
		w.recorder.queue(&session.Output{Kind: session.OutputVariable, Name: capture.Name, Value: jsonx.Must(value)})
	}
}

// askRoute has the model pick one of choices and fill in the node's variables.
func (w *walker) askRoute(ctx context.Context, node *flow.Node, choices []flow.Edge) (flow.Routing, error) {
	roles, err := w.models.rolesAt(node)
	if err != nil {
		return flow.Routing{}, err
	}
	question := flow.Question{Choices: choices, Captures: node.Capture}

	// A model that ignores the forced tool may still write the answer as text.
	var answer []byte
	reply, err := w.models.complete(ctx, roles, w.routePrompt(question), nil, func(token string) {
		if len(answer) < flow.MaxRoutingBytes {
			answer = append(answer, token...)
		}
	})
	if len(reply.Calls) > 0 {
		answer = []byte(reply.Calls[0].Arguments)
	}
	return question.Read(answer), err
}

func (w *walker) routePrompt(question flow.Question) prompt.Prompt {
	routeTool := model.Tool{
		Name:        flow.RouteTool,
		Description: "Record where the conversation goes next.",
		Parameters:  question.Schema(),
	}
	p := prompt.Prompt{
		System:    prompt.System{Instructions: []string{question.Instructions()}},
		Context:   w.setup.promptContext(w.recorder.session),
		History:   w.setup.history(w.recorder.window),
		Tools:     []model.Tool{routeTool},
		ForceTool: flow.RouteTool,
	}
	p.History.UIEngine = false
	for _, said := range w.writer.uncommitted {
		p.Closing = append(p.Closing, model.Message{Role: model.RoleAssistant, Text: said.Text})
	}
	p.Closing = append(p.Closing, model.Message{Role: model.RoleUser, Text: "(Call " + flow.RouteTool + " now.)"})
	return p
}
