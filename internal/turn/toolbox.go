package turn

import (
	"context"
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

// handoffResult is what the model hears after it calls handoffTool.
var handoffResult = tools.Result{
	Status: tools.StatusOK,
	Output: json.RawMessage(`{"note":"A person has been asked for, and will join when they can."}`),
}

// handoffReason returns the reason in the arguments of a call that asks for a person.
func handoffReason(args json.RawMessage) string {
	var request session.HandoffRequested
	_ = jsonx.Unmarshal(args, &request) // they were checked against the schema
	return clipReason(request.Reason)
}

// A toolbox finds the tools that a run may call.
type toolbox struct {
	registry *tools.Registry
	setup    *setup
	recorder *recorder
	report   *report
}

// offeredAt returns the tools that the model may call. node is nil outside a flow.
func (b *toolbox) offeredAt(ctx context.Context, node *flow.Node) []tools.Tool {
	if b.setup.overrides.KnowledgeOnly {
		return nil
	}
	a := b.setup.agent
	seed := b.setup.seed

	var defs []tools.Definition
	for _, def := range a.Tools {
		if seed.keepsTool(def.Name) && flow.Graph(a.Nodes).Offers(node, def) {
			defs = append(defs, def)
		}
	}
	defs = append(defs, seed.Tools...)

	offered, problems := b.resolve(ctx, defs)
	b.report.note(problems...)
	if a.Handoff == nil || *a.Handoff {
		offered = append(offered, handoffTool)
	}
	return offered
}

// resolve returns the tools that defs define, and why any of them cannot be used.
func (b *toolbox) resolve(ctx context.Context, defs []tools.Definition) ([]tools.Tool, []error) {
	return b.registry.Resolve(ctx, defs, b.scope())
}

// native returns the tool that a flow's action node names, or none if it is unknown.
func (b *toolbox) native(name string) []tools.Tool {
	native, ok := b.registry.Native(name)
	if !ok {
		return nil
	}
	return []tools.Tool{native}
}

// scope returns what tools know of the session.
func (b *toolbox) scope() tools.Scope {
	s := b.recorder.session
	objects := b.setup.agent.Objects
	if allowed := s.Retrieval.Objects; allowed != nil {
		objects = maps.Clone(objects)
		for name := range objects {
			if !slices.Contains(allowed, name) {
				objects[name] = nil
			}
		}
	}
	return tools.Scope{
		Account:   s.Head.Account,
		AgentID:   s.Head.Agent,
		SessionID: s.Head.Session,
		Owner:     s.Owner,
		ContactID: s.ContactID,
		Sandbox:   s.Kind == session.KindSandbox,
		Objects:   objects,
		Documents: s.Retrieval.Documents,
		HeadID:    s.Head.ID,
	}
}

func describeTools(offered []tools.Tool) []model.Tool {
	described := make([]model.Tool, len(offered))
	for i, t := range offered {
		described[i] = model.Tool{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
	}
	return described
}
