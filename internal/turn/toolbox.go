package turn

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
)

// handoffTool is the one tool that the turn runs itself.
var handoffTool = tools.Tool{
	Name:        tools.RequestHandoff,
	Description: "Ask for a person from the team to take over this chat. Use it when the user asks for a person, or when you cannot help.",
	Parameters:  json.RawMessage(`{"type":"object","properties":{"reason":{"type":"string","description":"Why a person is needed."}}}`),
}

func handoffOf(args json.RawMessage) (request session.HandoffRequested) {
	_ = jsonx.Unmarshal(args, &request) // checked against the schema
	return session.HandoffRequested{Reason: clipReason(request.Reason)}
}

// offeredTools returns what the model may call at a node, or with none.
func (r *run) offeredTools(node *flow.Node) []tools.Tool {
	if r.overrides.KnowledgeOnly {
		return nil
	}
	defs := slices.DeleteFunc(slices.Clone(r.agent.Tools), func(def tools.Definition) bool {
		left := r.seed.Only != nil && !slices.Contains(r.seed.Only, def.Name)
		replaced := slices.ContainsFunc(r.seed.Tools, func(added tools.Definition) bool { return added.Name == def.Name })
		return left || replaced || !flow.Graph(r.agent.Nodes).Offers(node, def)
	})
	offered, problems := r.Tools.Resolve(r.ctx, append(defs, r.seed.Tools...), r.scope())
	r.note(problems...)
	if r.agent.Handoff == nil || *r.agent.Handoff {
		offered = append(offered, handoffTool)
	}
	return offered
}

func describe(offered []tools.Tool) []model.Tool {
	described := make([]model.Tool, len(offered))
	for i, t := range offered {
		described[i] = model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
	}
	return described
}

// scope is what tools take from the session.
func (r *run) scope() tools.Scope {
	s := r.session
	objects := r.agent.Objects
	if allowed := s.Retrieval.Objects; allowed != nil {
		objects = maps.Clone(objects)
		for name := range objects {
			if !slices.Contains(allowed, name) {
				objects[name] = nil
			}
		}
	}
	return tools.Scope{
		Account: s.Head.Account, AgentID: s.Head.Agent, SessionID: s.Head.Session, Owner: s.Owner, ContactID: s.ContactID,
		Sandbox: s.Kind == session.KindSandbox, Objects: objects, Documents: s.Retrieval.Documents,
	}
}
