package mcp

import "github.com/turnway/turnway/internal/access/keys"

const autoTestTool = "run_agent_auto_test"

func (s *Service) sandboxTools() []toolDef {
	define := func(name, description string) toolDef {
		return toolDef{Name: name, Description: description, Scope: keys.ScopeRun, Admin: true}
	}
	start := define("agents_chat_start",
		"Start a sandbox chat: the agent's real flow on a throwaway contact, with everything external simulated. "+
			"It runs no turn. A key has at most 5, and one that is idle for 30 minutes is discarded.")
	send := define("agents_chat_send",
		"Send a message or an event in a sandbox chat. Returns the replies, the nodes that ran and each tool call.")
	end := define("agents_chat_end", "Discard a sandbox chat and its contact.")
	autoTest := define(autoTestTool,
		"Play scripted chats in sandboxes, and check each step's replies, tools, nodes and status.")

	return []toolDef{
		typed(start, s.Sandboxes.Start),
		typed(send, s.Sandboxes.Send),
		typed(end, s.Sandboxes.End),
		typed(autoTest, s.Sandboxes.Run),
	}
}
