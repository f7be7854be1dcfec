package turn

import (
	"slices"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/internal/turn/prompt"
)

const knowledgeOnlyNote = "Answer only from the knowledge base passages that you are given. If they do not hold the answer, say so."

// prompt returns the instructions and the context for a reply. node is nil outside a flow.
func (s *setup) prompt(current *session.Session, window []session.Entry, node *flow.Node) prompt.Prompt {
	p := prompt.Prompt{
		System:  prompt.System{Instructions: []string{s.agent.Instructions}, Variables: s.variables},
		Context: s.promptContext(current),
	}
	if node != nil {
		p.System.Instructions = append(p.System.Instructions, node.Instructions)
	}
	if s.overrides.KnowledgeOnly {
		p.System.Instructions = append(p.System.Instructions, knowledgeOnlyNote)
	} else if len(s.agent.Nodes) > 0 {
		p.Context.ActionsIn = window
	}
	if !s.plain {
		p.System.Format = s.channel.Prompt()
		p.UITypes = s.channel.Types()
	}
	return p
}

// promptContext gives the run's start as the time, so that all its requests share a
// prefix that the provider can cache.
func (s *setup) promptContext(current *session.Session) prompt.Context {
	c := prompt.Context{Now: s.began.In(s.agent.Zone)}
	if s.sharesInputs() {
		c.Shared = current.Shared
		c.Inputs = current.Inputs
	}
	return c
}

func (s *setup) sharesInputs() bool { return s.agent.ShareConvoData == nil || *s.agent.ShareConvoData }

// history returns the conversation that the model sees.
func (s *setup) history(window []session.Entry) prompt.History {
	h := prompt.History{
		Window:   window,
		TurnID:   s.turn.ID,
		UIEngine: !s.plain && s.agent.Remote == nil,
		Tokens:   s.agent.ContextTokens,
	}
	switch {
	case s.overrides.History != nil:
		// The editor's history replaces all that came before the turn's input.
		input := slices.IndexFunc(window, func(e session.Entry) bool { return e.Seq >= s.turn.Input.Seq })
		h.Earlier = h.FromTurns(s.overrides.History)
		h.Window = window[max(input, 0):]
	case window[0].Seq == 1:
		// The window holds the whole session, which the seed's history comes before.
		h.Earlier = h.FromTurns(s.seed.History)
	default:
		h.Partial = true
	}
	return h
}
