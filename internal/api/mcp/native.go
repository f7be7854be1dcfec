package mcp

import (
	"context"
	"encoding/json"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

func (s *Service) nativeTools() (tools []toolDef) {
	for _, action := range s.CRM.Actions() {
		tools = append(tools, toolDef{
			Name:        action.Name,
			Description: action.Description,
			Schema:      action.Schema,
			Scope:       action.Scope,
			Admin:       action.Admin,
			ReadOnly:    !action.Write && action.Native != "check_availability", // which holds times
			run: func(ctx context.Context, caller *access.Caller, args json.RawMessage) (json.RawMessage, error) {
				return s.runNative(ctx, caller, action.Name, action.Speaks, args)
			},
		})
	}
	return tools
}

// nativeArgs are the arguments that concern a session. The action checks them all.
type nativeArgs struct {
	AgentID        string `json:"agent_id"`
	ConversationID string `json:"conversation_id"`
	Reason         string `json:"reason"`
}

func (s *Service) runNative(
	ctx context.Context, caller *access.Caller, name string, speaks bool, args json.RawMessage,
) (json.RawMessage, error) {
	var in nativeArgs
	if err := strictjson.DecodeKnown(args, &in); err != nil {
		return nil, err
	}

	conversation, err := s.reach(ctx, caller, in, speaks)
	if err != nil {
		return nil, err
	}
	if conversation != nil {
		ctx = tools.WithHeadID(ctx, conversation.Head.ID)
	}

	result, err := s.CRM.Call(ctx, name, caller.Account, args)
	switch {
	case err != nil:
	case result.Say != "":
		_, err = s.Engine.Reply(ctx, conversation, result.Say, "", caller.User)
	case result.Handoff != "":
		request := session.HandoffRequested{Reason: in.Reason, To: result.Handoff}
		_, err = s.Engine.Update(ctx, conversation, func(tx *session.Tx) error {
			if tx.TakenBy != "" {
				return fault.New(fault.Conflict, "%s has already taken this conversation over", tx.TakenBy)
			}
			if tx.Handoff == nil || *tx.Handoff != request {
				tx.Add(&request)
			}
			return nil
		})
	}
	return result.Output, err
}

// reach checks the caller's right to the agent and the conversation that a call
// names, and returns the latter if there is one.
func (s *Service) reach(ctx context.Context, caller *access.Caller, in nativeArgs, speaks bool) (*session.Session, error) {
	if in.AgentID == "" {
		return nil, nil
	}
	a, err := s.Guard.Agent(ctx, caller, in.AgentID, access.Viewer)
	if err != nil || in.ConversationID == "" {
		return nil, err
	}

	key, err := caller.SessionKey(a, in.ConversationID)
	if err != nil {
		return nil, err
	}

	conversation, err := s.Sessions.Load(ctx, key)
	if err != nil {
		return nil, err
	}

	rights, err := caller.RightsIn(a, conversation)
	switch {
	case err != nil:
	case conversation.Kind != session.KindLive:
		err = fault.New(fault.Forbidden,
			"%s is a %s conversation, and this action works on real ones", key.Session, conversation.Kind)
	case speaks:
		err = rights.MayEdit()
	}
	return conversation, err
}
