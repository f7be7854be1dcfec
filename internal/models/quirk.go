package models

import (
	"errors"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strconv"
)

// A quirk is a change that some server needs in its requests. Compatible
// servers do not say what they are, so quirks are learnt from their refusals.
// All but passingQuirks are remembered once a request has worked with them.
type quirk uint32

const (
	completionTokens quirk = 1 << iota
	smallMaxTokens
	noStreamOptions
	noTemperature
	noToolChoice
	noEffort
	toolsWithoutReasoning
	otherAPI
	plainSchemas
	plainPropertyNames
	noCacheMarks
	noPhases
	noEncryptedReasoning
	needsSignatures
	needsReasoningContent
	noReasoningContent
	strictTurns
	noUserAfterTool
	// These leave out reasoning and signatures that the provider no longer accepts:
	// those from before the newest user message, or all.
	noEarlierState
	noState

	passingQuirks = noEarlierState | noState
)

// A quirkSign holds the words with which servers ask for a quirk.
type quirkSign struct {
	quirk quirk
	words *regexp.Regexp
}

func sign(q quirk, words string) quirkSign { return quirkSign{q, regexp.MustCompile(words)} }

const staleStateWords = `signature|encrypted|thinking.*block|different conversation|'reasoning'.*item|item with id 'rs_`

// Each API's signs are tried in order. One that changes nothing is passed over.
var (
	sharedSigns = []quirkSign{
		sign(noTemperature, `temperature`),
		sign(noToolChoice, `tool_choice`),
		sign(plainSchemas, `top level|missing items|invalid_function_parameters|invalid schema|input_schema`),
		sign(noEarlierState, staleStateWords),
		sign(noState, staleStateWords),
	}
	completionsSigns = slices.Concat([]quirkSign{
		sign(completionTokens, `max_completion_tokens`),
		sign(noStreamOptions, `stream_options`),
		sign(needsSignatures, `thought_signature`),
		sign(needsReasoningContent, `reasoning_content`),
		sign(noReasoningContent, `reasoning_content`),
		sign(toolsWithoutReasoning, `(?s)tool.*reasoning(\b|_effort)|reasoning(\b|_effort).*tool`),
		sign(otherAPI, `v1/responses|responses api`),
		sign(noEffort, `reasoning.?effort|support (thinking|reasoning)`),
		sign(otherAPI, `reasoning.?effort`), // the model takes tools only without reasoning, and always reasons
		sign(strictTurns, `must alternate|function call turn|expected last role`),
		sign(noUserAfterTool, `role 'user' after role 'tool'`),
	}, sharedSigns)
	responsesSigns = slices.Concat([]quirkSign{
		sign(noEncryptedReasoning, `encrypted content is not supported|\binclude\b`),
		sign(noCacheMarks, `prompt_cache_breakpoint`),
		sign(noPhases, `\bphase\b`),
		sign(noEffort, `reasoning.effort|parameter: 'reasoning'`),
		sign(otherAPI, `/chat/completions|responses api|api\.responses\.write`),
	}, sharedSigns)
	anthropicSigns = slices.Concat([]quirkSign{
		sign(smallMaxTokens, `max_tokens|\b`+strconv.Itoa(anthropicMaxTokens)+`\b`),
		sign(noCacheMarks, `cache_control`),
		sign(noEffort, `effort|output_config|thinking\.type`),
		sign(plainPropertyNames, `property keys`),
	}, sharedSigns)
)

// A key's scopes give 401 or 403, and a model that an API does not serve gives 404.
var quirkStatuses = []int{
	http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity,
}

const largeContext = 4 * anthropicMaxTokens

// quirksAskedFor yields the quirks outside known that err asks for.
func quirksAskedFor(err error, signs []quirkSign, known quirk) iter.Seq[quirk] {
	return func(yield func(quirk) bool) {
		f, ok := errors.AsType[*failure](err)
		if !ok || f.passing || !f.inStream && !slices.Contains(quirkStatuses, f.status) {
			return
		}
		if f.exceedsContext() && f.contextSize() >= largeContext {
			return // it has room for the reply, once the history is shorter
		}
		words := f.words()
		for _, sign := range signs {
			if known&sign.quirk == 0 && sign.words.MatchString(words) && !yield(sign.quirk) {
				return
			}
		}
	}
}

func (c *Config) temperature(q quirk) *float64 {
	if q&noTemperature != 0 {
		return nil
	}
	return c.Temperature
}

func (c *Config) effort(q quirk) string {
	if q&noEffort != 0 {
		return ""
	}
	return c.ReasoningEffort
}

// Adjustments lists the ways in which the role's requests have come to differ from
// its config, because the provider refused them.
func (r *Role) Adjustments() (adjustments []string) {
	c, ok := r.Provider.(*chat)
	if !ok {
		return nil
	}
	learnt := quirk(c.learnt.Load())
	if learnt&otherAPI != 0 {
		adjustments = append(adjustments, "requests go to "+c.other.url.Path)
	} else if learnt&toolsWithoutReasoning != 0 {
		adjustments = append(adjustments, "reasoning is off while tools are offered (api: responses keeps it on)")
	}
	if learnt&noEffort != 0 {
		adjustments = append(adjustments, "reasoningEffort is refused, and left out")
	}
	if learnt&smallMaxTokens != 0 {
		adjustments = append(adjustments, "the default maxTokens is refused, and is "+strconv.Itoa(anthropicSmallMaxTokens))
	}
	if learnt&noTemperature != 0 {
		adjustments = append(adjustments, "temperature is refused, and left out")
	}
	return adjustments
}
