package agui

import (
	"bytes"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/tools"
)

const (
	maxStateBytes = 1 << 20
	// maxBadDeltas bounds the work of finding the deltas that do not apply.
	maxBadDeltas = 20
)

// A state follows the agent's state through a run. Deltas are applied in batches, since
// each application reads and writes the whole state.
type state struct {
	transcript *remoteagent.Transcript
	value      json.RawMessage
	changed    bool

	deltas     []json.RawMessage
	deltaBytes int
	badDeltas  int
}

func (s *state) set(snapshot json.RawMessage) {
	if snapshot == nil {
		return
	}
	s.value = snapshot
	s.changed = true
	s.deltas = nil
	s.deltaBytes = 0
}

func (s *state) patch(delta json.RawMessage) {
	s.deltas = append(s.deltas, delta)
	s.deltaBytes += len(delta) + 1
	if s.deltaBytes > maxStateBytes {
		s.applyDeltas()
	}
}

func (s *state) applyDeltas() {
	s.apply(s.deltas)
	s.deltas = nil
	s.deltaBytes = 0
}

// apply skips a delta that fails, as AG-UI's own client does.
func (s *state) apply(deltas []json.RawMessage) {
	if len(deltas) == 0 || s.badDeltas >= maxBadDeltas || len(s.value) > 2*maxStateBytes {
		return
	}
	patched, err := applyPatches(s.value, deltas)
	switch {
	case err == nil:
		s.value = patched
		s.changed = true
	case len(deltas) == 1:
		s.badDeltas++
		s.transcript.Note("sent a STATE_DELTA that does not apply, which was left out")
	default:
		half := len(deltas) / 2
		s.apply(deltas[:half])
		s.apply(deltas[half:])
	}
}

// finish gives the Transcript the new state. One that cannot be kept is cleared, as the
// agent would take an older one for the truth.
func (s *state) finish() {
	s.applyDeltas()
	if !s.changed {
		return
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, withoutLangChainMessages(s.value))
	if err != nil || compact.Len() > maxStateBytes || tools.TooDeep(compact.Bytes()) {
		s.transcript.Note(fmt.Sprintf("has a state of more than %d MiB or too deeply nested, so its next run gets none", maxStateBytes>>20))
		s.transcript.SetState(json.RawMessage("{}"))
		return
	}
	s.transcript.SetState(compact.Bytes())
}

// applyPatches applies JSON Patches in order, all or none.
func applyPatches(document json.RawMessage, patches []json.RawMessage) (json.RawMessage, error) {
	var operations jsonpatch.Patch
	for _, patch := range patches {
		decoded, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, err
		}
		operations = append(operations, decoded...)
	}
	return operations.ApplyWithOptions(document, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: maxStateBytes})
}
