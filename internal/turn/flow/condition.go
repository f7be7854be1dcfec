package flow

import (
	"errors"
	"fmt"
	"maps"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
)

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
		holds, err := evaluate(edge.Condition, env)
		if err != nil {
			problems = append(problems, fmt.Errorf("node %s: %w", n.ID, err))
		} else if holds {
			return edge.NodeID, problems
		}
	}
	return n.Next(""), problems
}

// evaluate reports whether an expression is true. A result that is not a boolean is false.
func evaluate(expression string, env map[string]any) (bool, error) {
	program, err := compile(expression)
	if err != nil {
		return false, err
	}
	result, err := expr.Run(program, env)
	holds, _ := result.(bool)
	return holds, err
}

var (
	allowedBuiltins = []string{"len", "lower", "upper", "trim", "int", "float", "string", "abs"}
	loopingBuiltins = []string{
		"all", "none", "any", "one", "filter", "map", "count", "sum",
		"find", "findIndex", "findLast", "findLastIndex", "groupBy", "sortBy", "reduce",
	}
)

// compile leaves out the built-ins that loop or multiply, so that an expression
// cannot keep a CPU busy, and so that variables may be named "count" or "date".
func compile(expression string) (*vm.Program, error) {
	var lets letFinder
	options := []expr.Option{
		expr.Env(map[string]any{}),
		expr.AllowUndefinedVariables(),
		expr.MaxNodes(200),
		expr.DisableAllBuiltins(),
	}
	for _, name := range allowedBuiltins {
		options = append(options, expr.EnableBuiltin(name))
	}
	for _, name := range loopingBuiltins {
		options = append(options, expr.DisableBuiltin(name))
	}
	options = append(options, expr.Patch(&lets))

	program, err := expr.Compile(expression, options...)
	if lets.found {
		return nil, errors.New("let is not supported")
	}
	return program, err
}

// A letFinder finds `let`, with which a short expression can double a text many times.
type letFinder struct {
	found bool
}

func (f *letFinder) Visit(node *ast.Node) {
	if _, ok := (*node).(*ast.VariableDeclaratorNode); ok {
		f.found = true
	}
}
