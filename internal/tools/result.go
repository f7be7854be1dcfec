package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// The statuses that a call can end with, as the session's log and the APIs show them.
const (
	StatusOK      = "ok"
	StatusError   = "error"   // the call failed, and changed nothing
	StatusUnknown = "unknown" // a write that may or may not have been done

	StatusRejected  = "rejected"  // a reviewer declined the call
	StatusSkipped   = "skipped"   // a write in a preview or a test, which did not run
	StatusCancelled = "cancelled" // the turn was stopped first
)

// A Result is the outcome of one call. It holds no secret.
type Result struct {
	Status    string
	Output    json.RawMessage // always valid JSON
	Simulated bool

	// What the call asks of its session, applied with the result.
	Command json.RawMessage // a command's arguments, for the session's clients
	Say     string          // Markdown to add to the agent's reply
	Handoff string          // the sector or user who should take the chat
}

const (
	// MaxOutputBytes bounds a call's output.
	MaxOutputBytes  = 64 << 10
	maxHandoffBytes = 1 << 10
)

// ErrTooLarge is the error of a read whose output is over the limit.
var ErrTooLarge = fmt.Errorf("the output is larger than the limit of %d KiB; ask for less", MaxOutputBytes>>10)

// Failure returns a Result whose output is {"error": message}.
func Failure(status, format string, args ...any) Result {
	return Result{Status: status, Output: jsonx.Must(map[string]string{"error": fmt.Sprintf(format, args...)})}
}

// DoneWithoutAnswer is the output of a write whose answer cannot be passed on. It keeps
// the write from looking like one to try again.
func DoneWithoutAnswer(reason string) json.RawMessage {
	return jsonx.Must(map[string]any{"ok": true, "note": "it was done, but its answer is left out: " + reason})
}

// succeeded makes what a function returned fit for the log.
func (t Tool) succeeded(returned tool.Result) Result {
	result := Result{
		Status:    StatusOK,
		Simulated: returned.Simulated,
		Say:       Clip(strings.ToValidUTF8(returned.Say, "\uFFFD"), MaxOutputBytes),
		Handoff:   Clip(returned.Handoff, maxHandoffBytes),
	}
	var outputErr, commandErr error
	result.Output, outputErr = encodeOutput(returned.Output)
	if len(returned.Command) > 0 {
		result.Command, commandErr = encodeOutput(returned.Command)
	}

	err := cmp.Or(outputErr, commandErr)
	switch {
	case err == nil:
	case !t.Write:
		return Failure(StatusError, "%v", err)
	case errors.Is(err, ErrTooLarge):
		result.Output = DoneWithoutAnswer("it is too large")
	default:
		result.Output = DoneWithoutAnswer(err.Error())
	}
	return result
}

func (t Tool) resultOfFailure(failure *tool.Failure) Result {
	status := StatusError
	if failure.Unknown && t.Write {
		status = StatusUnknown
	}
	if failure.Output == nil {
		return capFailure(Failure(status, "%s", failure.Message))
	}
	output, err := encodeOutput(failure.Output)
	if err != nil {
		return Failure(status, "the tool failed, and %v", err)
	}
	return Result{Status: status, Output: output}
}

func capFailure(result Result) Result {
	if len(result.Output) > MaxOutputBytes {
		return Failure(result.Status, "the tool failed, and %v", ErrTooLarge)
	}
	return result
}

// encodeOutput returns valid JSON in UTF-8 that the log's readers can follow.
func encodeOutput(output any) (json.RawMessage, error) {
	encoded, err := jsonx.Marshal(output)
	if err != nil || !json.Valid(encoded) {
		return nil, errors.New("the output cannot be written as JSON")
	}
	encoded = bytes.ToValidUTF8(encoded, []byte("\uFFFD"))
	if TooDeep(encoded) {
		encoded = jsonx.Must(string(encoded))
	}
	if len(encoded) > MaxOutputBytes {
		return nil, ErrTooLarge
	}
	return encoded, nil
}

// TooDeep reports whether valid JSON nests further than the parsers that read
// the log can be trusted to follow.
func TooDeep(doc []byte) bool {
	depth := 0
	quoted := false
	for i := 0; i < len(doc) && depth <= 4*maxDepth; i++ {
		c := doc[i]
		switch {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return depth > 0
}

// Clip cuts text to size bytes, and marks the cut.
func Clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
