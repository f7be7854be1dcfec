package flow

import (
	"fmt"
	"slices"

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
		listsID := def.ID != "" && slices.Contains(n.ToolsIDs, def.ID)
		return listsID || slices.Contains(n.ToolsIDs, def.Name)
	}
	if n != nil && n.ToolsIDs != nil {
		return lists(*n)
	}
	return !slices.ContainsFunc(g, lists)
}

// Answers reports whether the model answers at this node, which then waits for
// the user.
func (n *Node) Answers() bool {
	if n.Type == TypeStart {
		return n.Instructions != "" || len(n.Children) == 0
	}
	return n.Type == "" || n.Type == TypeDefault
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
	contactHas := func(tag string) bool { return slices.Contains(contactTags, tag) }
	if len(n.Tags) > 0 && !slices.ContainsFunc(n.Tags, contactHas) {
		return fmt.Sprintf("the start node needs a contact with one of the tags %q", n.Tags)
	}
	return ""
}
