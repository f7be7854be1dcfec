package modeltest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"

	"github.com/tidwall/gjson"

	"github.com/turnway/turnway/gateway/model"
)

// Rules are what one model or server refuses, beyond what its API does. The zero Rules add nothing.
type Rules struct {
	// ContextTokens is the longest request, at three bytes a token.
	ContextTokens int
	// MaxOutputTokens is the highest max_tokens on Anthropic's route.
	MaxOutputTokens int
	// ImageStatus refuses every image with this status, or only those that hold BadImage.
	ImageStatus int
	BadImage    string
	// Forbidden is a text that a content filter refuses in any message.
	Forbidden string
	// Efforts, if set, lists the reasoning efforts that the model takes. It then reasons by
	// default and refuses a temperature. Chat completions refuses max_tokens, and tools
	// unless the effort is none.
	Efforts []string
	// Mistral takes only call ids of 9 letters or digits, and no user directly after a tool.
	Mistral bool
	// DeepSeek needs reasoning_content on every message with calls.
	DeepSeek bool
	// CountsTokens makes usage follow the request's size, and what a cache would hold of it.
	CountsTokens bool
}

// Enforce sets the rules for later requests.
func (s *Server) Enforce(rules Rules) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = rules
}

func (rules Rules) check(req *Request) error {
	bad := func(image string) bool { return strings.Contains(image, rules.BadImage) }
	switch {
	case rules.MaxOutputTokens > 0 && req.MaxTokens > rules.MaxOutputTokens:
		return fmt.Errorf("max_tokens: %d > %d, which is the most that this model writes", req.MaxTokens, rules.MaxOutputTokens)
	case rules.ContextTokens > 0 && req.Tokens() > rules.ContextTokens:
		return tooLong(req, rules.ContextTokens)
	case rules.ImageStatus != 0 && slices.ContainsFunc(req.Images(), bad):
		return mockapi.StatusError{Status: rules.ImageStatus, Err: errors.New("the input could not be processed")}
	case rules.Forbidden != "" && req.Contains(rules.Forbidden):
		return errors.New("the prompt was refused by the content policy")
	}
	if err := rules.checkEffort(req); err != nil {
		return err
	}
	for i := range req.Messages {
		if err := rules.checkMessage(req.Messages, i); err != nil {
			return err
		}
	}
	return nil
}

// tooLong is worded differently on each route, and only two give the size.
func tooLong(req *Request, limit int) error {
	switch req.API {
	case APIAnthropic:
		return fmt.Errorf("prompt is too long: %d tokens > %d maximum", req.Tokens(), limit)
	case APIResponses:
		return errors.New("your input exceeds the context window of this model")
	}
	return fmt.Errorf("this model's maximum context length is %d tokens, and the messages take %d", limit, req.Tokens())
}

func (rules Rules) checkEffort(req *Request) error {
	temperature := gjson.GetBytes(req.Body, "temperature")
	switch {
	case rules.Efforts == nil:
	case temperature.Exists() && temperature.Float() != 1:
		return errors.New("unsupported parameter: 'temperature' is not supported with this model")
	case req.API == APIChat && gjson.GetBytes(req.Body, "max_tokens").Exists():
		return errors.New("unsupported parameter: 'max_tokens'; use 'max_completion_tokens' instead")
	case req.Effort != "" && !slices.Contains(rules.Efforts, req.Effort):
		return fmt.Errorf("unsupported value: 'reasoning_effort' does not support '%s' with this model", req.Effort)
	case req.API == APIChat && len(req.Tools) > 0 && req.Effort != "none":
		return errors.New("function tools with reasoning_effort are not supported in /v1/chat/completions; use /v1/responses")
	}
	return nil
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func (rules Rules) checkMessage(messages []model.Message, i int) error {
	m := messages[i]
	switch {
	case rules.DeepSeek && len(m.Calls) > 0 && m.Extra == nil:
		return errReasoningContent
	case rules.Mistral && m.Role == model.RoleTool && !mistralID.MatchString(m.CallID):
		return fmt.Errorf("the tool call id %s must be 9 letters or digits", m.CallID)
	case rules.Mistral && m.Role == model.RoleUser && i > 0 && messages[i-1].Role == model.RoleTool:
		return errors.New("unexpected role 'user' after role 'tool'")
	}
	return nil
}

var errReasoningContent = errors.New("the `reasoning_content` in the thinking mode must be passed back to the API")

// noteCall records whether a call in answer to req follows reasoning.
func (s *Server) noteCall(req Request, name, arguments string, reasoned bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := req.Model + name + arguments
	if reasoned {
		s.reasoned[key] = true
	} else {
		delete(s.reasoned, key)
	}
}

// checkReasoningIsBack looks at the calls since the user's last message. Anthropic
// lets thinking be left out.
func (s *Server) checkReasoningIsBack(req *Request) error {
	for _, m := range slices.Backward(req.Messages) {
		if m.Role == model.RoleUser || req.API == APIAnthropic {
			break
		}
		for _, call := range m.Calls {
			if m.Extra != nil || !s.reasoned[req.Model+call.Name+call.Arguments] {
				continue
			}
			if req.API == APIChat {
				return errReasoningContent
			}
			return errors.New("a function_call was provided without its required 'reasoning' item")
		}
	}
	return nil
}
