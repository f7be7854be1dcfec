package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/flow"
)

const handoffMessage = "I have asked a person from the team to join this chat."

// implicitFlow is the graph of an agent that has no nodes and is run as a flow.
var implicitFlow = flow.Graph{{ID: "start", Type: flow.TypeStart}}

// timeoutEvents are the triggers that leave a wait node by its timeout edge.
var timeoutEvents = []string{session.TriggerTimer, "wait_skipped", "no_response", "invite_ignored"}

// A walker takes a turn through a flow, until it must wait for the user, a timer or a
// review. The model answers at most once in a turn.
type walker struct {
	contacts Contacts
	setup    *setup
	recorder *recorder
	report   *report
	writer   *replyWriter
	models   *modelCaller
	toolbox  *toolbox
	calls    *toolCaller
	answerer *answerer

	// blockedBy is the reason why the start node did not let the session in, if it did not.
	blockedBy string
}

func (w *walker) graph() flow.Graph {
	if len(w.setup.agent.Nodes) == 0 {
		return implicitFlow
	}
	return w.setup.agent.Nodes
}

// event returns what started the turn, or "" if the turn goes on after a review.
func (w *walker) event() string {
	if w.setup.turn.Resumed {
		return ""
	}
	return cmp.Or(w.setup.turn.Input.Trigger, flow.EventMessage)
}

func (w *walker) walk(ctx context.Context) error {
	graph := w.graph()
	stored := w.recorder.session.Flow
	node := graph.Node(stored.Node)
	entering := stored.Rewound

	if node == nil { // the flow has not begun, or its node has been removed since
		node = &graph[0]
		entering = true
		if err := w.checkStart(ctx, node); err != nil || w.blockedBy != "" {
			return err
		}
	}

	for {
		w.report.Nodes = append(w.report.Nodes, node.ID)
		if entering {
			w.enter(node)
		}
		next, err := w.runNode(ctx, node, entering, stored)
		if err != nil || w.calls.awaitsReview() {
			return err
		}
		if next == "" {
			return w.answerIfUnanswered(ctx, node, entering)
		}

		node = graph.Node(next)
		entering = true
		if node.Answers() && w.writer.answered {
			w.enter(node) // it answers the next message
			return nil
		}
		if len(w.report.Nodes) > 2*flow.MaxNodes {
			return errors.New("the flow went round without waiting")
		}
	}
}

// answerIfUnanswered lets the model reply to a message, or to a review's result, that
// found the flow with nowhere to go. node is where the flow has stopped.
func (w *walker) answerIfUnanswered(ctx context.Context, node *flow.Node, justEntered bool) error {
	needsAnswer := w.setup.turn.Resumed || w.event() == flow.EventMessage
	if !needsAnswer || w.writer.answered {
		return nil
	}
	silentNode := node.Type == flow.TypeCondition || node.Type == flow.TypeAction
	deadEnd := silentNode && w.writer.output.empty()
	if justEntered && !deadEnd {
		return nil
	}
	return w.answerer.answer(ctx, nil)
}

// timerIsStale reports whether the turn is for the timer of a wait node that has been
// removed from the agent since. The user must then hear nothing.
func (w *walker) timerIsStale() bool {
	turn := &w.setup.turn
	stored := &w.recorder.session.Flow
	if turn.Input.Trigger != session.TriggerTimer || turn.Resumed || !stored.Waits {
		return false
	}
	node := flow.Graph(w.setup.agent.Nodes).Node(stored.Node)
	return node == nil || node.Type != flow.TypeWait
}

// checkStart sets blockedBy if the start node refuses the turn's event or the contact's tags.
func (w *walker) checkStart(ctx context.Context, start *flow.Node) error {
	var tags []string
	if len(start.Tags) > 0 {
		contact, err := w.contacts.Find(ctx, w.toolbox.scope())
		if err != nil {
			return err
		}
		tags = contact.Tags
	}
	event := cmp.Or(w.event(), flow.EventMessage)
	if event == session.TriggerStart {
		event = "chat_started"
	}
	w.blockedBy = start.Refusal(event, tags)
	return nil
}

// enter does what a node does when the flow arrives at it.
func (w *walker) enter(node *flow.Node) {
	entered := &session.NodeEntered{NodeID: node.ID, TurnID: w.setup.turn.ID, Waits: node.Type == flow.TypeWait}
	if node.Timeout != 0 {
		entered.Until = time.Now().Add(time.Duration(node.Timeout)).UTC()
	}
	w.recorder.queue(entered)

	message := node.Message
	switch node.Type {
	case flow.TypeHandoff:
		w.recorder.queue(&session.HandoffRequested{Reason: cmp.Or(node.Name, node.ID)})
		if !w.writer.answered {
			message = cmp.Or(message, handoffMessage)
		}
	case flow.TypeEnd:
		w.recorder.queue(&session.Completed{})
	}
	w.writer.say(w.setup.variables.Fill(message))
}

// runNode runs a node, and returns the id of the next one, or "" to stay. stored is the
// flow's position when the turn began, which matters only if the node was not just entered.
func (w *walker) runNode(ctx context.Context, node *flow.Node, justEntered bool, stored session.Flow) (string, error) {
	switch {
	case node.Answers():
		if err := w.answerer.answer(ctx, node); err != nil || w.calls.awaitsReview() {
			return "", err
		}
		return w.route(ctx, node)
	case node.Type == flow.TypeStart:
		return w.route(ctx, node)
	case node.Type == flow.TypeCondition:
		return w.branch(ctx, node)
	case node.Type == flow.TypeAction:
		if justEntered || !stored.Acted {
			if err := w.act(ctx, node); err != nil {
				return "", err
			}
		}
		return node.Next(""), nil
	}

	// Any other node waits, and only the input of a later turn moves the flow on.
	enteredByThisTurn := justEntered || stored.EnteredBy == w.setup.turn.ID
	switch {
	case enteredByThisTurn || w.event() == "":
		return "", nil
	case node.Type != flow.TypeWait:
		return node.Next(""), nil
	case slices.Contains(timeoutEvents, w.event()):
		return node.Next(flow.OnTimeout), nil
	default:
		return node.Next(flow.OnReply), nil
	}
}

// branch returns the node that a condition node leads to.
func (w *walker) branch(ctx context.Context, node *flow.Node) (string, error) {
	contact, err := w.contacts.Find(ctx, w.toolbox.scope())
	if err != nil {
		return "", err
	}
	next, problems := node.Branch(w.setup.variables.Values(), contact.Values)
	w.report.note(problems...)
	return next, nil
}

// act calls an action node's tool.
func (w *walker) act(ctx context.Context, node *flow.Node) error {
	action := model.Call{Name: node.Native, Arguments: string(w.setup.variables.FillArgs(node.Args))}
	return w.calls.runAction(ctx, node.ID, action, w.toolbox.native(node.Native))
}
