package turn

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/flow"
)

const handoffMessage = "I have asked a person from the team to join this chat."

// implicitFlow is the graph of an agent without nodes that is run as a flow.
var implicitFlow = flow.Graph{{ID: "start", Type: flow.TypeStart}}

// A walker takes a turn through a flow, until it must wait for the user, a timer
// or a review. The model answers at most once in a turn.
type walker struct {
	*run
	graph flow.Graph
	// event is what the turn was started by; "" if it goes on from a review.
	event string
	// owed means that the turn has a user's message or a review's result to reply to.
	owed bool
}

func (r *run) walk() error {
	w := &walker{run: r, graph: r.agent.Nodes, event: cmp.Or(r.turn.Input.Trigger, flow.EventMessage)}
	if len(w.graph) == 0 {
		w.graph = implicitFlow
	}
	if r.turn.Resumed {
		w.event = ""
	}
	w.owed = r.turn.Resumed || w.event == flow.EventMessage

	place := r.session.Flow
	node := w.graph.Node(place.Node)
	entering := place.Rewound
	if node == nil { // the flow has not begun, or has lost the node since
		node = &w.graph[0]
		entering = true
		if refusal, err := w.refusal(node); refusal != "" || err != nil {
			r.blocked = refusal
			return err
		}
	}
	for {
		r.report.Nodes = append(r.report.Nodes, node.ID)
		if entering {
			w.enter(node)
		}
		next, err := w.leave(node, entering, place)
		if err != nil || len(r.reviews) > 0 {
			return err
		}
		if next == "" {
			break
		}
		node = w.graph.Node(next)
		entering = true
		if node.Answers() && r.answered {
			w.enter(node) // it answers the next message
			break
		}
		if len(r.report.Nodes) > 2*flow.MaxNodes {
			return errors.New("the flow went round without waiting")
		}
	}
	// A message that finds the flow with nowhere to go is still answered.
	deadEnd := (node.Type == flow.TypeCondition || node.Type == flow.TypeAction) && r.out.empty()
	if w.owed && !r.answered && (!entering || deadEnd) {
		return r.answer(nil)
	}
	return nil
}

// timerIsStale reports whether the turn is for the timer of a wait node that the
// agent has lost since. The user must then hear nothing.
func (r *run) timerIsStale() bool {
	if r.turn.Input.Trigger != session.TriggerTimer || r.turn.Resumed || !r.session.Flow.Waits {
		return false
	}
	node := flow.Graph(r.agent.Nodes).Node(r.session.Flow.Node)
	return node == nil || node.Type != flow.TypeWait
}

func (w *walker) refusal(start *flow.Node) (string, error) {
	var tags []string
	if len(start.Tags) > 0 {
		contact, _, err := w.CRM.SessionContact(w.ctx, w.scope())
		if err != nil {
			return "", err
		}
		tags = contact.Tags
	}
	event := cmp.Or(w.event, flow.EventMessage)
	if event == session.TriggerStart {
		event = "chat_started"
	}
	return start.Refusal(event, tags), nil
}

// enter does what a node does on arrival.
func (w *walker) enter(node *flow.Node) {
	entered := &session.NodeEntered{NodeID: node.ID, TurnID: w.turn.ID, Waits: node.Type == flow.TypeWait}
	if node.Timeout != 0 {
		entered.Until = time.Now().Add(time.Duration(node.Timeout)).UTC()
	}
	w.deferred = append(w.deferred, entered)
	message := node.Message
	switch node.Type {
	case flow.TypeHandoff:
		w.deferred = append(w.deferred, &session.HandoffRequested{Reason: cmp.Or(node.Name, node.ID)})
		if !w.answered {
			message = cmp.Or(message, handoffMessage)
		}
	case flow.TypeEnd:
		w.deferred = append(w.deferred, &session.Completed{})
	}
	w.say(w.variables.Fill(message))
}

// leave runs a node and returns the next one, or "" to stay. place is the flow's
// stored position, which counts only where the node was not just entered.
func (w *walker) leave(node *flow.Node, entering bool, place session.Flow) (string, error) {
	switch {
	case node.Answers():
		if err := w.answer(node); err != nil || len(w.reviews) > 0 {
			return "", err
		}
		return w.route(node)
	case node.Type == flow.TypeStart:
		return w.route(node)
	case node.Type == flow.TypeCondition:
		contact, _, err := w.CRM.SessionContact(w.ctx, w.scope())
		if err != nil {
			return "", err
		}
		next, problems := node.Branch(w.variables.Values(), contact.Values())
		w.note(problems...)
		return next, nil
	case node.Type == flow.TypeAction:
		if entering || !place.Acted {
			if err := w.act(node); err != nil {
				return "", err
			}
		}
		return node.Next(""), nil
	case entering || w.event == "" || place.EnteredBy == w.turn.ID:
		return "", nil
	case node.Type == flow.TypeWait && slices.Contains([]string{session.TriggerTimer, "wait_skipped", "no_response", "invite_ignored"}, w.event):
		return node.Next(flow.OnTimeout), nil
	case node.Type == flow.TypeWait:
		return node.Next(flow.OnReply), nil
	}
	return node.Next(""), nil
}
