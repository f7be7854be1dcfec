package session

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/stream"
)

// Outgoing signals that this node has put an event in the outbox. It has one receiver.
func (st *Store) Outgoing() <-chan struct{} { return st.outgoing }

func (st *Store) signalOutgoing(committed []stream.Draft) {
	if !slices.ContainsFunc(committed, func(d stream.Draft) bool { return d.Outgoing }) {
		return
	}
	select {
	case st.outgoing <- struct{}{}:
	default:
	}
}

// isOutgoing reports whether a channel must send the event to the session's user.
func (tx *Tx) isOutgoing(payload Payload) bool {
	if !strings.HasPrefix(tx.Base.Head.Session, ChannelPrefix) {
		return false
	}
	switch p := payload.(type) {
	case *AgentMessage:
		return !p.Incomplete && p.Outcome != OutcomeCancelled && p.Outcome != OutcomeInterrupted
	case *Failure:
		return p.TurnID != "" && tx.TakenBy == ""
	case *ChannelNotice:
		return p.Text != ""
	case *HumanMessage:
		return true
	}
	return false
}
