package session

import (
	"crypto/rand"
	"strings"
)

// Prefixes of the session ids that Turnway gives out and no caller can claim.
const (
	VisitorPrefix = "visitor:"
	ChannelPrefix = "channel:"
	SandboxPrefix = "sandbox:"
)

// Reserved reports whether id has one of those prefixes.
func Reserved(id string) bool {
	return strings.HasPrefix(id, VisitorPrefix) ||
		strings.HasPrefix(id, ChannelPrefix) ||
		strings.HasPrefix(id, SandboxPrefix)
}

// NewID returns prefix and 100 random bits, safe in a URL or a header.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:20]) }

// InputTag finds the user message or trigger sent with a mid.
func InputTag(mid string) string { return "input:" + mid }

// ReplyTag finds a person's reply by its mid.
func ReplyTag(mid string) string { return "reply:" + mid }

// ReviewTag finds a call's review request.
func ReviewTag(callID string) string { return "review:" + callID }

// DecisionTag finds a review's decision.
func DecisionTag(callID string) string { return "decision:" + callID }

// URLTag finds the event that grounded a URL.
func URLTag(url string) string { return "url:" + url }
