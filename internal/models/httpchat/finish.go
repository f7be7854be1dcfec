package httpchat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The finish reasons of the three APIs, and of servers that imitate them.
var (
	normalReasons = []string{
		"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed",
		"tool_calls", "tool_call", "tool_use", "function_call",
	}
	lengthReasons = []string{"length", "max_tokens", "max_output_tokens", "model_length", contextFullReason}
	filterReason  = regexp.MustCompile(`filter|refusal|safety|prohibited|sensitive|guardrail`)
)

const contextFullReason = "model_context_window_exceeded"

// Stop takes a finish reason, which is empty while the reply goes on. An unknown
// one is an error, as the reply may have been cut anywhere.
func (b *ReplyBuilder) Stop(reason string) error {
	lower := strings.ToLower(reason)
	switch {
	case lower == "":
	case slices.Contains(normalReasons, lower):
		b.finish(false)
	case lower == contextFullReason && !b.hasText && len(b.calls) == 0:
		return &failure{text: "the prompt is too long to leave room for a reply", inStream: true}
	case slices.Contains(lengthReasons, lower):
		b.finish(true)
	case lower == "error":
		return &failure{text: "the provider reported an error", inStream: true}
	case filterReason.MatchString(lower) && !strings.Contains(lower, "function_call"):
		return errFiltered
	default:
		return &failure{text: fmt.Sprintf("the provider ended the reply early, with the reason %.100q", reason), inStream: true}
	}
	return nil
}
