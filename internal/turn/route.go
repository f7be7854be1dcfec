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

// route has the model capture the node's variables and pick a way out, if there
// is anything to capture or pick. It returns "" to stay.
func (w *walker) route(node *flow.Node) (string, error) {
	choices := slices.DeleteFunc(w.graph.Exits(node), func(edge flow.Edge) bool { return edge.Condition == "" })
	if len(choices)+len(node.Capture) > 0 {
		w.out.settle()
		routing, err := w.askRoute(node, choices)
		if err != nil {
			if cause := context.Cause(w.ctx); cause != nil || !w.answered {
				return "", err
			}
			w.note(fmt.Errorf("node %s stays, as the model could not pick a way on: %w", node.ID, err))
			return "", nil
		}
		for _, capture := range node.Capture {
			if value, ok := routing.Variables[capture.Name]; ok {
				w.variables[capture.Name] = prompt.Variable{Value: value}
				w.deferred = append(w.deferred, &session.Output{Kind: session.OutputVariable, Name: capture.Name, Value: jsonx.Must(value)})
			}
		}
		if routing.Next != "" {
			return routing.Next, nil
		}
	}
	for _, capture := range node.Capture {
		if _, known := w.variables[capture.Name]; !known {
			return "", nil // an edge without a condition waits for the variables
		}
	}
	next := node.Next("")
	if next == "" && !w.answered {
		return "", w.answer(node)
	}
	return next, nil
}

func (w *walker) askRoute(node *flow.Node, choices []flow.Edge) (flow.Routing, error) {
	models, err := w.models(node)
	if err != nil {
		return flow.Routing{}, err
	}
	question := flow.Question{Choices: choices, Captures: node.Capture}
	p := prompt.Prompt{
		System:    prompt.System{Instructions: []string{question.Instructions()}},
		Context:   w.context(),
		History:   w.history(),
		Tools:     []model.Tool{{Name: flow.RouteTool, Description: "Record where the conversation goes next.", Parameters: question.Schema()}},
		ForceTool: flow.RouteTool,
	}
	p.History.UIEngine = false
	for _, said := range w.said {
		p.Closing = append(p.Closing, model.Message{Role: model.RoleAssistant, Text: said.Text})
	}
	p.Closing = append(p.Closing, model.Message{Role: model.RoleUser, Text: "(Call " + flow.RouteTool + " now.)"})
	var text []byte
	reply, err := w.ask(models, p, nil, func(token string) {
		if len(text) < flow.MaxRoutingBytes {
			text = append(text, token...)
		}
	})
	if len(reply.Calls) > 0 {
		text = []byte(reply.Calls[0].Arguments)
	}
	return question.Read(text), err
}
