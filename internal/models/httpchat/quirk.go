package httpchat

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
)

// Quirks is a set of changes that some server needs in its requests. Compatible servers
// do not say what they are, so quirks are learnt from their errors. They are remembered
// once a request has worked with them.
type Quirks uint32

// The quirks that several APIs have.
const (
	NoTemperature Quirks = 1 << iota
	NoToolChoice
	NoEffort
	NoCacheMarks
	// OtherAPI sends the request to Client.Other.
	OtherAPI
	// PlainSchemas removes what a tool's schema may not have at its top level.
	PlainSchemas
	// PlainPropertyNames removes the parameters whose names have unusual characters.
	PlainPropertyNames
	// StrictTurns makes the user and the assistant alternate, with the user first and last.
	StrictTurns
	// NoUserAfterTool puts an assistant's message between a tool's and a user's.
	NoUserAfterTool
	// NoEarlierState leaves out the reasoning and signatures from before the newest user message.
	NoEarlierState
	// NoState leaves out all reasoning and signatures.
	NoState

	// FirstOwnQuirk and the bits above it are for each provider to define.
	FirstOwnQuirk

	// oneRequestQuirks depend on a chat and not on the server, so they are not remembered.
	oneRequestQuirks = NoEarlierState | NoState
)

// Has reports whether q has any of the quirks in other.
func (q Quirks) Has(other Quirks) bool { return q&other != 0 }

// A Sign holds the words with which servers ask for a quirk.
type Sign struct {
	quirk Quirks
	words *regexp.Regexp
}

// NewSign takes a regular expression that is matched against an error in lower case.
func NewSign(q Quirks, words string) Sign { return Sign{quirk: q, words: regexp.MustCompile(words)} }

const staleStateWords = `signature|encrypted|thinking.*block|different conversation|'reasoning'.*item|item with id 'rs_`

var sharedSigns = []Sign{
	NewSign(NoTemperature, `temperature`),
	NewSign(NoToolChoice, `tool_choice`),
	NewSign(PlainSchemas, `top level|missing items|invalid_function_parameters|invalid schema|input_schema`),
	NewSign(NoEarlierState, staleStateWords),
	NewSign(NoState, staleStateWords),
}

// Signs returns an API's own signs, followed by those that every API has.
func Signs(own ...Sign) []Sign { return slices.Concat(own, sharedSigns) }

// A key's scopes give 401 or 403, and a model that an API does not serve gives 404.
var quirkStatuses = []int{
	http.StatusBadRequest,
	http.StatusUnauthorized,
	http.StatusForbidden,
	http.StatusNotFound,
	http.StatusUnprocessableEntity,
}

// A context of largeContext tokens has room for any default reply, once the history is shorter.
const largeContext = 128_000

// quirksAskedFor lists the quirks outside known that err asks for.
func quirksAskedFor(err error, signs []Sign, known Quirks) (asked []Quirks) {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.temporary {
		return nil
	}
	if !f.inStream && !slices.Contains(quirkStatuses, f.status) {
		return nil
	}
	if f.exceedsContext() && f.contextSize() >= largeContext {
		return nil
	}

	words := f.words()
	for _, sign := range signs {
		if !known.Has(sign.quirk) && sign.words.MatchString(words) {
			asked = append(asked, sign.quirk)
		}
	}
	return asked
}

// Adjustments describes the shared quirks that have been learnt and that change what the config asks for.
func (c *Client) Adjustments() (adjustments []string) {
	if c.Learnt().Has(OtherAPI) {
		adjustments = append(adjustments, "requests go to "+c.Other.URL.Path)
	}
	if c.Learnt().Has(NoEffort) {
		adjustments = append(adjustments, "reasoningEffort is refused, and left out")
	}
	if c.Learnt().Has(NoTemperature) {
		adjustments = append(adjustments, "temperature is refused, and left out")
	}
	return adjustments
}
