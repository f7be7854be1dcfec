package crm

import (
	"cmp"
	"context"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
)

// anyone is the Handoff of an agent that names nobody to transfer to.
const anyone = "anyone"

func (s *Service) transferToHuman(_ context.Context, r *request) (any, error) {
	r.simulated = r.scope.Sandbox
	r.handoff = cmp.Or(r.settings.TransferTo, anyone)
	output := object{"transferred": true, "to": r.handoff}
	if _, isSector := s.Config.sector(r.scope.Account, r.settings.TransferTo); isSector {
		output["sector"] = r.handoff
	} else if r.settings.TransferTo != "" {
		output["user"] = r.handoff
	}
	if r.Reason != "" {
		output["reason"] = r.Reason
	}
	return output, nil
}

func (s *Service) scheduleMeeting(_ context.Context, r *request) (any, error) {
	const missing = "the agent has no crm.schedulingLink"
	r.simulated = r.scope.Sandbox
	link := r.settings.SchedulingLink
	if link == "" && r.scope.Sandbox {
		return object{"sent": true, "warning": missing + ", so this would fail in a live chat"}, nil
	}
	if link == "" {
		return nil, fault.New(NotConfigured, missing+"; add one to its definition")
	}
	r.say = cmp.Or(strings.TrimSpace(r.Message), "You can pick a time here:") + "\n\n<" + link + ">"
	return object{"sent": true, "link": link}, nil
}
