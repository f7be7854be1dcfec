package modeltest

import (
	"slices"

	"github.com/turnway/turnway/internal/models/modeltest/mockapi"
)

// anthropicLookback is how many blocks before a mark Anthropic looks for a cached prefix.
const anthropicLookback = 20

// useCache returns the tokens of the longest prefix that was cached, and caches the
// request. Anthropic caches only up to a mark, and OpenAI any prefix.
func (s *Server) useCache(req *Request) (tokens int) {
	byMarks := req.API == APIAnthropic
	for i, p := range req.Prefixes {
		following := req.Prefixes[i:min(i+anthropicLookback, len(req.Prefixes))]
		looked := !byMarks || slices.ContainsFunc(following, func(p mockapi.Prefix) bool { return p.Marked })
		if looked && s.cached[p.Hash] {
			tokens = p.Tokens()
		}
		if p.Marked || !byMarks {
			s.cached[p.Hash] = true
		}
	}
	return tokens
}
