package turn

import (
	"slices"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
	"github.com/turnway/turnway/internal/turn/prompt"
)

const knowledgeOnlyNote = "Answer only from the knowledge base passages that you are given. If they do not hold the answer, say so."

// promptAt returns the prompt for a reply at a flow's node, or with none. Its History
// is the caller's to set, as that grows with each step.
func (r *run) promptAt(node *flow.Node, offered []tools.Tool) prompt.Prompt {
	p := prompt.Prompt{
		System:  prompt.System{Instructions: []string{r.agent.Instructions}, Variables: r.variables},
		Context: r.context(),
		Tools:   describe(offered),
	}
	p.Context.Passages = r.retrieve()
	if node != nil {
		p.System.Instructions = append(p.System.Instructions, node.Instructions)
	}
	if r.overrides.KnowledgeOnly {
		p.System.Instructions = append(p.System.Instructions, knowledgeOnlyNote)
	} else if len(r.agent.Nodes) > 0 {
		p.Context.ActionsIn = r.window
	}
	if !r.plain {
		p.System.Format = r.channel.Prompt()
		p.UITypes = r.channel.Types()
	}
	return p
}

// context holds the time at which the run began, so that all its steps share one prefix.
func (r *run) context() prompt.Context {
	c := prompt.Context{Now: r.began.In(r.agent.Zone)}
	if r.agent.ShareConvoData == nil || *r.agent.ShareConvoData {
		c.Shared = r.session.Shared
		c.Inputs = r.session.Inputs
	}
	return c
}

func (r *run) history() prompt.History {
	h := prompt.History{Window: r.window, TurnID: r.turn.ID, UIEngine: !r.plain, Tokens: r.agent.ContextTokens}
	switch {
	case r.overrides.History != nil:
		from := slices.IndexFunc(r.window, func(e session.Entry) bool { return e.Seq >= r.turn.Input.Seq })
		h.Earlier = h.FromTurns(r.overrides.History)
		h.Window = r.window[max(from, 0):]
	case r.window[0].Seq == 1:
		h.Earlier = h.FromTurns(r.seed.History)
	default:
		h.Partial = true
	}
	return h
}
