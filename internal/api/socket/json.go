package socket

import (
	"encoding/json"
	"errors"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// Pong answers a client's {"type":"ping"}, as browsers cannot see protocol pings.
var Pong = []byte(`{"type":"pong"}`)

type errorFrame struct {
	Type  string       `json:"type"`
	Error *fault.Error `json:"error"`
}

// encodeError returns the frame that tells a client of a failure.
func encodeError(failure *fault.Error) []byte {
	return jsonx.Must(errorFrame{Type: "error", Error: failure})
}

// Decode reads a client's JSON. Its error names the field that is wrong. path
// locates data within the request, and is empty for the whole request.
func Decode(path string, data []byte, into any) error {
	if jsonx.Unmarshal(data, into) == nil {
		return nil
	}

	// The standard decoder says more exactly what is wrong.
	err := json.Unmarshal(data, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return explainMismatch(path, mismatch)
	}
	switch {
	case path != "":
		return fault.At(path, "%v", err)
	case err == nil:
		return fault.New(fault.InvalidRequest, "the request is not strict JSON, or is nested too deeply")
	default:
		return fault.New(fault.InvalidRequest, "the request is not valid JSON: %v", err)
	}
}

func explainMismatch(path string, mismatch *json.UnmarshalTypeError) error {
	if path != "" && mismatch.Field != "" {
		path += "."
	}
	path += mismatch.Field
	if path == "" {
		return fault.New(fault.InvalidRequest, "the request must be a JSON object, not %s", mismatch.Value)
	}
	return fault.At(path, "must be %s, not %s", jsonx.KindOf(mismatch.Type), mismatch.Value)
}
