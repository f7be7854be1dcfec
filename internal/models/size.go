package models

import (
	"cmp"
	"sync"
	"time"

	"github.com/turnway/turnway/gateway/model"
)

// Sizes are estimated, since providers' tokenizers differ.
const (
	BytesPerToken    = 4
	tokensPerMessage = 4
	tokensPerImage   = 1000
)

// MessageTokens estimates a message's size.
func MessageTokens(m model.Message) int {
	size := len(m.Text) + len(m.Extra)
	for _, call := range m.Calls {
		size += len(call.Name) + len(call.Arguments)
	}
	return tokensPerMessage + size/BytesPerToken + len(m.Images)*tokensPerImage
}

// RequestTokens estimates a request's size.
func RequestTokens(r *model.Request) int {
	size := len(r.System) + len(r.Context)
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Parameters)
	}
	tokens := size / BytesPerToken
	for _, m := range r.Messages {
		tokens += MessageTokens(m)
	}
	return tokens
}

const (
	// sizeMemory is how long a learnt size holds, since a server may be given more room.
	sizeMemory = time.Hour
	// maxLearntSessions bounds the sessions whose own size is kept.
	maxLearntSessions = 10_000
	// usualDensity is the most real tokens that ordinary text has for an estimated one.
	usualDensity = 1.35
)

// A LearntSize holds the limits on requests, in estimated tokens, that a model was
// found to need. It is safe for concurrent use, and the zero value has no limit.
type LearntSize struct {
	mu       sync.Mutex
	expires  time.Time
	usual    int
	sessions map[int64]int
}

// Limit is 0 if there is none.
func (s *LearntSize) Limit(session int64) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.usual == 0 || time.Now().After(s.expires) {
		return 0
	}
	return cmp.Or(s.sessions[session], s.usual)
}

// A Fit is a request that was answered, after a longer one was refused.
type Fit struct {
	Limit int
	// Estimated is its size by RequestTokens.
	Estimated int
	// Counted is its size by the provider's count.
	Counted int
	// ContextSize is 0 unless the provider gave it.
	ContextSize int
}

// Remember keeps the limit for one session. Other sessions get what ordinary text
// would need, so that one chat full of digits does not take their history from them.
func (s *LearntSize) Remember(session int64, fit Fit) {
	density := float64(fit.Counted) / float64(fit.Estimated)
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().After(s.expires) || len(s.sessions) >= maxLearntSessions {
		s.sessions = map[int64]int{}
	}
	s.sessions[session] = fit.Limit
	s.usual = max(fit.Limit, int(float64(fit.Limit)*density/usualDensity), fit.ContextSize/2)
	s.expires = time.Now().Add(sizeMemory)
}
