package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
)

const (
	maxChats = 100
	maxSteps = 100
	// scriptTimeout bounds a whole script, as its caller cannot be seen to leave.
	scriptTimeout = 10 * time.Minute
)

// A Script is chats with an agent, and what is expected of it.
type Script struct {
	AgentID string       `json:"agent_id"`
	Chats   []ScriptChat `json:"chats" jsonschema:"Each runs in a sandbox of its own, one after another."`
}

// A ScriptChat is one conversation.
type ScriptChat struct {
	Name  string `json:"name,omitempty"`
	Lead  Lead   `json:"lead_simulation,omitzero"`
	Steps []Step `json:"steps" jsonschema:"A chat stops at its first step that fails."`
}

// A Step is an input and what should follow it.
type Step struct {
	Input
	Expect Expectation `json:"expect,omitzero"`
}

// Check returns the script's first fault, with its path.
func (s Script) Check() error {
	if s.AgentID == "" {
		return fault.At("agent_id", "is required")
	}
	if len(s.Chats) == 0 || len(s.Chats) > maxChats {
		return fault.At("chats", "give 1 to %d chats", maxChats)
	}

	for i, chat := range s.Chats {
		if len(chat.Steps) == 0 || len(chat.Steps) > maxSteps {
			return fault.At(fmt.Sprintf("chats[%d].steps", i), "give 1 to %d steps", maxSteps)
		}
		for j, step := range chat.Steps {
			prefix := fmt.Sprintf("chats[%d].steps[%d].", i, j)
			if err := cmp.Or(step.check(prefix), step.Expect.check(prefix+"expect.")); err != nil {
				return err
			}
		}
	}
	return nil
}

// Title is the name of the chat at an index.
func (s Script) Title(i int) string { return cmp.Or(s.Chats[i].Name, fmt.Sprintf("chat %d", i+1)) }

// A Verdict is how a Script went.
type Verdict struct {
	Passed bool          `json:"passed"`
	Total  int           `json:"total"`
	Failed int           `json:"failed"`
	Chats  []ChatVerdict `json:"chats"`
}

// A ChatVerdict holds the steps that ran. If the chat failed, the last says why.
type ChatVerdict struct {
	Name   string        `json:"name"`
	Passed bool          `json:"passed"`
	Steps  []StepVerdict `json:"steps"`
}

// A StepVerdict lists the expectations that were not met. Result is nil if the
// input was refused.
type StepVerdict struct {
	Input
	Failures []string `json:"failures"`
	Result   *Report  `json:"result"`
}

// Run plays a script. An expectation that is not met is no error.
func (s *Service) Run(ctx context.Context, caller *access.Caller, script Script) (*Verdict, error) {
	if err := script.Check(); err != nil {
		return nil, err
	}
	tooLong := fault.New(fault.Timeout, "the chats ran for more than %v; send fewer at a time", scriptTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, scriptTimeout, tooLong)
	defer cancel()

	verdict := &Verdict{Total: len(script.Chats)}
	for i, chat := range script.Chats {
		steps, err := s.play(ctx, caller, script.AgentID, chat)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		passed := len(steps[len(steps)-1].Failures) == 0
		verdict.Chats = append(verdict.Chats, ChatVerdict{Name: script.Title(i), Passed: passed, Steps: steps})
		if !passed {
			verdict.Failed++
		}
	}
	verdict.Passed = verdict.Failed == 0
	return verdict, nil
}

func (s *Service) play(
	ctx context.Context, caller *access.Caller, agentID string, chat ScriptChat,
) (steps []StepVerdict, err error) {
	caller, _, err = s.Guard.Recheck(ctx, caller, agentID)
	if err != nil {
		return nil, err
	}

	started, err := s.Start(ctx, caller, StartRequest{AgentID: agentID, Lead: chat.Lead})
	if err != nil {
		return nil, err
	}
	defer func() {
		_, endErr := s.End(context.WithoutCancel(ctx), caller, EndRequest{SessionID: started.SessionID})
		err = cmp.Or(err, endErr)
	}()

	for _, step := range chat.Steps {
		report, err := s.Send(ctx, caller, SendRequest{SessionID: started.SessionID, Input: step.Input})
		if fault.Is(err, fault.Conflict) {
			return append(steps, StepVerdict{Input: step.Input, Failures: []string{fault.From(err).Message}}), nil
		}
		if err != nil {
			return nil, err
		}
		failures := step.Expect.unmet(report)
		steps = append(steps, StepVerdict{Input: step.Input, Failures: failures, Result: report})
		if len(failures) > 0 {
			break
		}
	}
	return steps, nil
}
