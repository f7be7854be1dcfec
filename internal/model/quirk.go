package model

import (
	"errors"
	"net/http"
	"strings"
)

// A quirk is a change that some server needs in its requests. Compatible
// servers do not say what they are, so quirks are learnt from their refusals.
type quirk uint32

const (
	completionTokens quirk = 1 << iota // max_completion_tokens in place of max_tokens
	noStreamOptions
	noTemperature
	noToolChoice
	needsSignatures // Gemini's thought signatures
	strictTurns     // a user first and last, and roles that alternate
	noLinkedImages
	noImages

	// One unreadable image says nothing about the next request.
	lastingQuirks = noLinkedImages - 1
)

var quirkSigns = []struct {
	quirk quirk
	words string
}{
	{completionTokens, "max_completion_tokens"},
	{noStreamOptions, "stream_options"},
	{noTemperature, "temperature"},
	{noToolChoice, "tool_choice"},
	{needsSignatures, "thought_signature"},
	{strictTurns, "must alternate"},
	{strictTurns, "function call turn"},
	{strictTurns, "expected last role"},
	{noLinkedImages, "image"},
	{noLinkedImages, "download"},
	{noImages, "image"},
}

// newQuirk returns a quirk outside known that err asks for, or 0.
func newQuirk(err error, known quirk) quirk {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.status != http.StatusBadRequest && f.status != http.StatusUnprocessableEntity {
		return 0
	}
	text := strings.ToLower(f.text)
	for _, sign := range quirkSigns {
		if known&sign.quirk == 0 && strings.Contains(text, sign.words) {
			return sign.quirk
		}
	}
	return 0
}
