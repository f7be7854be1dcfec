package flow

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

// MaxNodes bounds a graph, and so the nodes that one turn can pass through.
const MaxNodes = 500

var (
	nodeTypes    = []string{TypeStart, TypeDefault, TypeCondition, TypeAction, TypeWait, TypeHandoff, TypeEnd}
	captureTypes = []string{"", "string", "number", "boolean"}
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
)

// Validate returns a graph's first fault, as a fault.At with its path.
func Validate(nodes []Node, defs []tools.Definition, isNative func(name string) bool) error {
	if len(nodes) > MaxNodes {
		return fault.At("nodes", "a flow has at most %d nodes", MaxNodes)
	}

	g := Graph(nodes)
	for i := range g {
		if err := g.checkNode(i, defs, isNative); err != nil {
			return err
		}
		if err := g.checkEdges(i); err != nil {
			return err
		}
	}
	return g.checkLoops()
}

func (g Graph) checkNode(i int, defs []tools.Definition, isNative func(string) bool) error {
	n := &g[i]
	at := func(key string) string { return fmt.Sprintf("nodes[%d].%s", i, key) }
	switch {
	case strings.TrimSpace(n.ID) == "" || len(n.ID) > 128:
		return fault.At(at("id"), "a node needs an id of at most 128 bytes")
	case g.Node(n.ID) != n:
		return fault.At(at("id"), "an earlier node has the id %q", n.ID)
	case n.Type != "" && !slices.Contains(nodeTypes, n.Type):
		return fault.At(at("type"), "unknown type %q; use one of %s", n.Type, strings.Join(nodeTypes, ", "))
	case n.Type == TypeStart && i > 0:
		return fault.At(at("type"), "only the first node can be the start")
	case n.Type != TypeStart && len(n.Events)+len(n.Tags) > 0:
		return fault.At(at("type"), "only a start node filters on events and tags")
	case n.Type != TypeWait && n.Timeout != 0:
		return fault.At(at("timeout"), "only a wait node has a timer")
	case n.Type != TypeAction && n.Native != "":
		return fault.At(at("native"), "only an action node runs a native action")
	case n.Type == TypeAction && !isNative(n.Native):
		return fault.At(at("native"), "%q is not a native action; name one such as add_tag", n.Native)
	case len(n.Args) > 0 && json.Unmarshal(n.Args, new(map[string]any)) != nil:
		return fault.At(at("args"), "must be an object")
	case len(n.Capture) > 0 && !n.Answers():
		return fault.At(at("capture"), "only a node where the model answers captures variables")
	}

	for j, id := range n.ToolsIDs {
		hasID := func(def tools.Definition) bool { return id == def.Name || (id != "" && id == def.ID) }
		if !slices.ContainsFunc(defs, hasID) {
			return fault.At(at(fmt.Sprintf("toolsIds[%d]", j)), "the agent has no tool %q", id)
		}
	}

	for j, capture := range n.Capture {
		if !variableName.MatchString(capture.Name) {
			return fault.At(at(fmt.Sprintf("capture[%d].name", j)), "use letters, digits and _, starting with a letter")
		}
		if !slices.Contains(captureTypes, capture.Type) {
			return fault.At(at(fmt.Sprintf("capture[%d].type", j)), "use string, number or boolean")
		}
	}
	return nil
}

func (g Graph) checkEdges(i int) error {
	n := &g[i]
	for j, edge := range n.Children {
		at := func(key string) string { return fmt.Sprintf("nodes[%d].childrenNodes[%d].%s", i, j, key) }
		switch {
		case g.Node(edge.NodeID) == nil:
			return fault.At(at("nodeId"), "there is no node %q", edge.NodeID)
		case n.Type == TypeEnd:
			return fault.At(at("nodeId"), "an end node has no children")
		case edge.Condition == "":
		case n.Type == TypeCondition:
			if _, err := compile(edge.Condition); err != nil {
				reason, _, _ := strings.Cut(err.Error(), "\n")
				return fault.At(at("condition"), "not an expression: %s", reason)
			}
		case n.Type == TypeWait && edge.Condition != OnReply && edge.Condition != OnTimeout:
			return fault.At(at("condition"), "a wait node's edge is taken on %q or on %q", OnReply, OnTimeout)
		case n.Type == TypeAction || n.Type == TypeHandoff:
			return fault.At(at("condition"), "a node of type %s cannot branch; put a condition node after it", n.Type)
		}
	}
	return nil
}

// waits reports whether a turn stops at this node.
func (n *Node) waits() bool {
	return n.Answers() || n.Type == TypeWait || n.Type == TypeHandoff
}

// checkLoops looks for a cycle in which no node waits.
func (g Graph) checkLoops() error {
	const (
		visiting = iota + 1
		cleared
	)
	marks := map[string]int{}

	var visit func(n *Node, path []string) error
	visit = func(n *Node, path []string) error {
		if marks[n.ID] == cleared || n.waits() {
			return nil
		}

		path = append(path, n.ID)
		if marks[n.ID] == visiting {
			i := slices.IndexFunc(g, func(other Node) bool { return other.ID == n.ID })
			loop := path[slices.Index(path, n.ID):]
			return fault.At(fmt.Sprintf("nodes[%d].childrenNodes", i),
				"the loop %s never waits; put a default or wait node in it", strings.Join(loop, " → "))
		}
		marks[n.ID] = visiting
		for _, edge := range n.Children {
			if err := visit(g.Node(edge.NodeID), path); err != nil {
				return err
			}
		}
		marks[n.ID] = cleared
		return nil
	}

	for i := range g {
		if err := visit(&g[i], nil); err != nil {
			return err
		}
	}
	return nil
}
