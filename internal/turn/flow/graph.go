package flow

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"

	"github.com/turnway/turnway/internal/tools"
)

// The conditions of a wait node's edges.
const (
	OnReply   = "reply"
	OnTimeout = "timeout"
)

// EventMessage is the event of a user's message, for a start node's filter.
const EventMessage = "message"

// A Graph is an agent's nodes; the first is the start.
type Graph []Node

// Node returns the node with this id, or nil.
func (g Graph) Node(id string) *Node {
	for i := range g {
		if g[i].ID == id {
			return &g[i]
		}
	}
	return nil
}

// Exits lists the ways out of an answering node: its edges, then the global nodes.
func (g Graph) Exits(n *Node) []Edge {
	exits := slices.Clone(n.Children)
	for _, other := range g {
		if other.IsGlobal && other.ID != n.ID {
			exits = append(exits, Edge{NodeID: other.ID, Condition: other.globalCondition()})
		}
	}
	return exits
}

func (n *Node) globalCondition() string {
	if n.Condition != "" {
		return n.Condition
	}
	return fmt.Sprintf("the user's request is a matter for %q: %s", n.ID, n.Instructions)
}

// Offers reports whether the model may call a tool at node n. A node without
// toolsIds gets the tools that no node lists.
func (g Graph) Offers(n *Node, def tools.Definition) bool {
	lists := func(n Node) bool {
		return slices.Contains(n.ToolsIDs, def.Name) || def.ID != "" && slices.Contains(n.ToolsIDs, def.ID)
	}
	if n != nil && n.ToolsIDs != nil {
		return lists(*n)
	}
	return !slices.ContainsFunc(g, lists)
}

// Answers reports whether the model answers at this node, which then waits for
// the user.
func (n *Node) Answers() bool {
	return n.Type == "" || n.Type == TypeDefault || n.Type == TypeStart && (n.Instructions != "" || len(n.Children) == 0)
}

// Next returns the child on the edge with this condition, or else on the edge
// without one, or "".
func (n *Node) Next(condition string) string {
	for _, wanted := range []string{condition, ""} {
		for _, edge := range n.Children {
			if edge.Condition == wanted {
				return edge.NodeID
			}
		}
	}
	return ""
}

// Refusal says why a start node's filters keep the flow from running, or is "".
func (n *Node) Refusal(event string, contactTags []string) string {
	if len(n.Events) > 0 && !slices.Contains(n.Events, event) {
		return fmt.Sprintf("the start node accepts the events %q, not %q", n.Events, event)
	}
	if len(n.Tags) > 0 && !slices.ContainsFunc(n.Tags, func(tag string) bool { return slices.Contains(contactTags, tag) }) {
		return fmt.Sprintf("the start node needs a contact with one of the tags %q", n.Tags)
	}
	return ""
}

// Branch returns the child of a condition node's first true expression, or else
// of its edge without one. An expression that cannot be evaluated, as when a
// variable is still unset, is false and is reported in problems.
func (n *Node) Branch(variables, contact map[string]any) (child string, problems []error) {
	env := map[string]any{}
	maps.Copy(env, variables)
	env["variables"] = variables
	env["contact"] = contact
	for _, edge := range n.Children {
		if edge.Condition == "" {
			continue
		}
		var result any
		program, err := compile(edge.Condition)
		if err == nil {
			result, err = expr.Run(program, env)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("node %s: %w", n.ID, err))
		} else if holds, _ := result.(bool); holds {
			return edge.NodeID, problems
		}
	}
	return n.Next(""), problems
}

// compile leaves out the built-ins that loop or multiply, so that an expression
// cannot hold a core, and so that variables may be named "count" or "date".
func compile(expression string) (*vm.Program, error) {
	options := []expr.Option{expr.Env(map[string]any{}), expr.AllowUndefinedVariables(), expr.MaxNodes(200), expr.DisableAllBuiltins()}
	for _, name := range []string{"len", "lower", "upper", "trim", "int", "float", "string", "abs"} {
		options = append(options, expr.EnableBuiltin(name))
	}
	for _, name := range []string{"all", "none", "any", "one", "filter", "map", "count", "sum", "find", "findIndex", "findLast", "findLastIndex", "groupBy", "sortBy", "reduce"} {
		options = append(options, expr.DisableBuiltin(name))
	}
	var declares declarations
	program, err := expr.Compile(expression, append(options, expr.Patch(&declares))...)
	if declares {
		return nil, errors.New("let is not supported")
	}
	return program, err
}

// declarations finds `let`, with which a short expression can double a text many times.
type declarations bool

func (found *declarations) Visit(node *ast.Node) {
	if _, ok := (*node).(*ast.VariableDeclaratorNode); ok {
		*found = true
	}
}
