package agent

import (
	"cmp"
	"encoding/json"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// maxPatchDepth keeps the work of a merge in proportion to its size.
const maxPatchDepth = 32

// A patch is a JSON merge patch (RFC 7396) for a definition.
type patch map[string]json.RawMessage

func parsePatch(data []byte) (patch, error) {
	var p patch
	if err := strictjson.Decode(data, &p); err != nil {
		return nil, err
	}
	if p == nil {
		return nil, fault.New(fault.InvalidRequest, "an agent's definition must be a JSON object, not null")
	}
	return p, nil
}

// parseRequest reads a definition or a change sent to the API, which may be an
// earlier reply with the keys that only replies have.
func parseRequest(data []byte) (patch, error) {
	p, err := parsePatch(data)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"role", "readOnly", "orphaned", "warnings", "droppedSecrets"} {
		delete(p, key)
	}
	return p, cmp.Or(p.checkNumbers(), p.checkProfileNumbers())
}

func (p patch) has(key string) bool {
	_, ok := p[key]
	return ok
}

// applyTo returns a new agent. Tools and a remote that p gives are untrusted and as written.
func (p patch) applyTo(base *Agent, decode func([]byte, any) error) (*Agent, error) {
	// Values that p leaves alone are not decoded again: 1e20 is written in digits, which decode refuses.
	target := *base
	if !p.has("variables") {
		target.Variables = nil
	}
	if !p.has("objects") {
		target.Objects = nil
	}
	// A patch that changes only the URL must not take the secret headers along. An inheritance decides that.
	target.Remote = base.maskedRemote()
	merged, err := p.merge(jsonx.Must(&target), 0)
	if err != nil {
		return nil, err
	}
	next := &Agent{ReadOnly: base.ReadOnly, FromEnvironment: base.FromEnvironment}
	if err := decode(merged, next); err != nil {
		return nil, err
	}
	if !p.has("remote") {
		next.Remote = base.Remote
	}
	if !p.has("tools") {
		next.Tools = base.Tools
	}
	if !p.has("variables") {
		next.Variables = base.Variables
	}
	if !p.has("objects") {
		next.Objects = base.Objects
	}
	return next, nil
}

// merge leaves lists byte for byte, so a tool's schema keeps the order of its keys.
func (p patch) merge(target json.RawMessage, depth int) (json.RawMessage, error) {
	if depth > maxPatchDepth {
		return nil, fault.New(fault.InvalidRequest, "objects are nested more than %d deep", maxPatchDepth)
	}
	result := patch{}
	if isObject(target) {
		if err := json.Unmarshal(target, &result); err != nil {
			return nil, err
		}
	}

	for key, value := range p {
		switch {
		case isNull(value):
			delete(result, key)
		case isObject(value):
			var inner patch
			err := json.Unmarshal(value, &inner)
			if err == nil {
				result[key], err = inner.merge(result[key], depth+1)
			}
			if err != nil {
				return nil, err
			}
		default:
			result[key] = value
		}
	}
	return jsonx.Marshal(result)
}

func isObject(value json.RawMessage) bool { return len(value) > 0 && value[0] == '{' }
func isNull(value json.RawMessage) bool   { return len(value) == 0 || string(value) == "null" }
