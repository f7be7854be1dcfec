package mockapi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// bytesPerToken is below Turnway's own estimate, as it is for JSON and many languages.
const bytesPerToken = 3

// A Prefix is a request up to one of its parts: a tool, a message, an item or a block.
type Prefix struct {
	Part Object
	Role string
	Hash string
	size int // in bytes
	// Marked means that the part had a mark for the cache, which is not hashed.
	Marked bool
}

// AddPrefixes reads these members of the body, in the order in which a model is given them.
func (r *Request) AddPrefixes(members ...string) {
	var body Object
	_ = json.Unmarshal(r.Body, &body) // the route has decoded it before
	for _, member := range members {
		parts, isList := body[member].([]any)
		if !isList {
			parts = []any{Object{member: body[member]}}
		}
		for _, part := range parts {
			message, _ := part.(Object)
			role, _ := message["role"].(string)
			blocks, hasBlocks := message["content"].([]any)
			if !hasBlocks {
				blocks = []any{message}
			}
			for _, block := range blocks {
				part, _ := block.(Object)
				r.addPrefix(role, part)
			}
		}
	}
}

func (r *Request) addPrefix(role string, part Object) {
	var before Prefix
	if n := len(r.Prefixes); n > 0 {
		before = r.Prefixes[n-1]
	}
	marked := part["cache_control"] != nil || part["prompt_cache_breakpoint"] != nil
	delete(part, "cache_control")
	delete(part, "prompt_cache_breakpoint")
	encoded, _ := json.Marshal(part) // it was decoded from JSON
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", before.Hash, role, encoded))
	r.Prefixes = append(r.Prefixes, Prefix{
		Part:   part,
		Role:   role,
		Hash:   fmt.Sprintf("%x", hash[:12]),
		Marked: marked,
		size:   before.size + len(encoded),
	})
}

// Tokens is the size of the request up to this part.
func (p Prefix) Tokens() int { return p.size / bytesPerToken }

// Tokens is the size of the whole request.
func (r *Request) Tokens() int { return r.Prefixes[len(r.Prefixes)-1].Tokens() }
