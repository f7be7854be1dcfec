package openai

import "github.com/turnway/turnway/internal/models/httpchat"

// The quirks that only these APIs have.
const (
	// completionTokens sends max_completion_tokens in place of max_tokens.
	completionTokens = httpchat.FirstOwnQuirk << iota
	noStreamOptions
	toolsWithoutReasoning
	noPhases
	noEncryptedReasoning
	needsSignatures
	needsReasoningContent
	noReasoningContent
)

var completionsSigns = httpchat.Signs(
	httpchat.NewSign(completionTokens, `max_completion_tokens`),
	httpchat.NewSign(noStreamOptions, `stream_options`),
	httpchat.NewSign(needsSignatures, `thought_signature`),
	httpchat.NewSign(needsReasoningContent, `reasoning_content`),
	httpchat.NewSign(noReasoningContent, `reasoning_content`),
	httpchat.NewSign(toolsWithoutReasoning, `(?s)tool.*reasoning(\b|_effort)|reasoning(\b|_effort).*tool`),
	httpchat.NewSign(httpchat.OtherAPI, `v1/responses|responses api`),
	httpchat.NewSign(httpchat.NoEffort, `reasoning.?effort|support (thinking|reasoning)`),
	// Some models take tools only without reasoning, and always reason.
	httpchat.NewSign(httpchat.OtherAPI, `reasoning.?effort`),
	httpchat.NewSign(httpchat.StrictTurns, `must alternate|function call turn|expected last role`),
	httpchat.NewSign(httpchat.NoUserAfterTool, `role 'user' after role 'tool'`),
)

var responsesSigns = httpchat.Signs(
	httpchat.NewSign(noEncryptedReasoning, `encrypted content is not supported|\binclude\b`),
	httpchat.NewSign(httpchat.NoCacheMarks, `prompt_cache_breakpoint`),
	httpchat.NewSign(noPhases, `\bphase\b`),
	httpchat.NewSign(httpchat.NoEffort, `reasoning.effort|parameter: 'reasoning'`),
	httpchat.NewSign(httpchat.OtherAPI, `/chat/completions|responses api|api\.responses\.write`),
)

// presetQuirks returns the quirks that the role's host is known to need.
func presetQuirks(c *config) httpchat.Quirks {
	switch {
	case c.atOpenAI():
		// Other servers get max_tokens, since some ignore its successor in silence.
		return completionTokens
	case c.Host() == "generativelanguage.googleapis.com":
		return httpchat.NoCacheMarks | noPhases | needsSignatures | httpchat.StrictTurns
	}
	return httpchat.NoCacheMarks | noPhases
}
