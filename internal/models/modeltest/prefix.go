package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// bytesPerToken is below Turnway's own estimate, as it is for JSON and many languages.
const bytesPerToken = 3

// A prefix is a request up to one of its parts: a tool, a message, an item or a block.
type prefix struct {
	part object
	role string
	hash string
	size int // in bytes
	// marked means that the part had a mark for the cache, which is not hashed.
	marked bool
}

// addPrefixes reads these members of the body, in the order in which a model is given them.
func (r *Request) addPrefixes(members ...string) {
	var body object
	_ = json.Unmarshal(r.Body, &body) // the route has decoded it before
	for _, member := range members {
		parts, isList := body[member].([]any)
		if !isList {
			parts = []any{object{member: body[member]}}
		}
		for _, part := range parts {
			message, _ := part.(object)
			role, _ := message["role"].(string)
			blocks, hasBlocks := message["content"].([]any)
			if !hasBlocks {
				blocks = []any{message}
			}
			for _, block := range blocks {
				part, _ := block.(object)
				r.addPrefix(role, part)
			}
		}
	}
}

func (r *Request) addPrefix(role string, part object) {
	var before prefix
	if n := len(r.prefixes); n > 0 {
		before = r.prefixes[n-1]
	}
	marked := part["cache_control"] != nil || part["prompt_cache_breakpoint"] != nil
	delete(part, "cache_control")
	delete(part, "prompt_cache_breakpoint")
	encoded, _ := json.Marshal(part) // it was decoded from JSON
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", before.hash, role, encoded))
	r.prefixes = append(r.prefixes, prefix{part, role, fmt.Sprintf("%x", hash[:12]), before.size + len(encoded), marked})
}

func (r *Request) tokens() int { return r.prefixes[len(r.prefixes)-1].size / bytesPerToken }

// anthropicLookback is how many blocks before a mark Anthropic looks for a cached prefix.
const anthropicLookback = 20

// useCache returns the tokens of the longest prefix that was cached, and caches the
// request. Anthropic caches only up to a mark, and OpenAI any prefix.
func (s *Server) useCache(req *Request) (tokens int) {
	byMarks := req.API == APIAnthropic
	for i, p := range req.prefixes {
		following := req.prefixes[i:min(i+anthropicLookback, len(req.prefixes))]
		looked := !byMarks || slices.ContainsFunc(following, func(p prefix) bool { return p.marked })
		if looked && s.cached[p.hash] {
			tokens = p.size / bytesPerToken
		}
		if p.marked || !byMarks {
			s.cached[p.hash] = true
		}
	}
	return tokens
}
