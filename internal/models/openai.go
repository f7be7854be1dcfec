package models

import (
	"net/http"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// The routes under an OpenAI-compatible base URL.
const (
	completionsPath = "/chat/completions"
	responsesPath   = "/responses"
	embeddingsPath  = "/embeddings"
)

// newOpenAI picks one of OpenAI's two APIs. Unless the config names it, the other
// takes over if the model asks for that.
func newOpenAI(c Config, transport *http.Transport) *chat {
	completions := api{newOpenAIEndpoint(c, transport, completionsPath), newCompletionsRequest, completionsSigns}
	responses := api{newOpenAIEndpoint(c, transport, responsesPath), newResponsesRequest, responsesSigns}
	p := &chat{api: completions, other: &responses}
	if c.API == APIResponses || c.API == "" && c.atOpenAI() {
		p.api = responses
		p.other = &completions
		jsonx.Warm(responsesRequest{}, responsesEvent{})
	} else {
		jsonx.Warm(completionsRequest{}, completionsChunk{})
	}
	if c.API != "" {
		p.other = nil
	}
	p.presets = presetQuirks(c)
	return p
}

func presetQuirks(c Config) quirk {
	switch {
	case c.atOpenAI():
		// Other servers get max_tokens, since some ignore its successor in silence.
		return completionTokens
	case c.host() == "generativelanguage.googleapis.com":
		return noCacheMarks | noPhases | needsSignatures | strictTurns
	}
	return noCacheMarks | noPhases
}

func newOpenAIEndpoint(c Config, transport *http.Transport, route string) *endpoint {
	locate := func(path string) string {
		for _, written := range []string{completionsPath, responsesPath, embeddingsPath} {
			path = strings.TrimSuffix(path, written)
		}
		return path + route
	}
	return newEndpoint(c, transport, "https://api.openai.com/v1", locate, func(h http.Header, key string) {
		switch {
		case key == "":
		case c.atAzure():
			h.Set("Api-Key", key)
		default:
			h.Set("Authorization", "Bearer "+key)
		}
	})
}
