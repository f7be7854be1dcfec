package httpchat

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
)

const (
	// callIDLength is the one length that Mistral takes. The others take any up to 40.
	callIDLength = 9
	maxToolName  = 64
)

var notInToolNames = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// callIDs gives calls and their results ids that every provider takes. An id depends on
// its call alone, so it stays the same as the history is trimmed.
type callIDs struct {
	used map[string]bool
	// unanswered holds the new ids of the latest calls, by their old ones.
	unanswered map[string][]string
}

// renameCalls returns a well-formed copy of one message's calls.
func (ids *callIDs) renameCalls(calls []model.Call) []model.Call {
	if ids.used == nil {
		ids.used = map[string]bool{}
		ids.unanswered = map[string][]string{}
	}
	clear(ids.unanswered)

	calls = slices.Clone(calls)
	for i, call := range calls {
		id := shortID(call.ID)
		for ids.used[id] {
			id = shortID(id)
		}
		ids.used[id] = true
		ids.unanswered[call.ID] = append(ids.unanswered[call.ID], id)

		calls[i] = wellFormed(call)
		calls[i].ID = id
	}
	return calls
}

// renameResult returns the new id of the call that a result answers.
func (ids *callIDs) renameResult(id string) string {
	renamed := ids.unanswered[id]
	if len(renamed) == 0 {
		return id
	}
	ids.unanswered[id] = renamed[1:]
	return renamed[0]
}

func shortID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])[:callIDLength]
}

// wellFormed mends a name that the model made up, and arguments that are not an object.
func wellFormed(call model.Call) model.Call {
	name := notInToolNames.ReplaceAllString(call.Name, "_")
	call.Name = cmp.Or(name[:min(len(name), maxToolName)], "unnamed")

	isObject := strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid([]byte(call.Arguments))
	if !isObject {
		call.Arguments = "{}"
	}
	return call
}
