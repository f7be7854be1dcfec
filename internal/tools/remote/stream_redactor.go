package remote

import (
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/tools"
)

const (
	// minCredential keeps a word such as "test" from being masked in every reply.
	minCredential = 12
	// minHeld is how much of a credential must match before text is held back for it.
	// With less, a reply that pauses would often lack its last letters.
	minHeld = 4
)

// CredentialsOf returns the Secrets that may be masked in prose: the long ones, from the URL
// and from headers whose names say that they are credentials.
func CredentialsOf(def tools.Definition) Secrets {
	named := tools.Definition{URL: def.URL, Headers: map[string]string{}}
	for name, value := range def.Headers {
		if credentialName.MatchString(name) {
			named.Headers[name] = value
		}
	}
	return slices.DeleteFunc(SecretsOf(named), func(s secret) bool {
		return len(s.value) < minCredential || strings.Contains(s.value, " ") // its token is there by itself too
	})
}

// A StreamRedactor masks secrets in a text that comes in pieces. It may let the first three bytes of one through.
type StreamRedactor struct {
	Secrets Secrets
	// tail is the end of the text so far, which begins a secret. Its first `passed` bytes have been returned.
	tail   string
	passed int
}

// Write returns what a piece adds to the masked text.
func (r *StreamRedactor) Write(piece string) string {
	whole := r.tail + piece
	text := r.Secrets.Redact(whole)
	if !strings.HasPrefix(text, whole[:r.passed]) {
		r.passed = max(strings.Index(text, Mask), 0) // a secret began in what has been returned
	}

	tailAt := len(text) - r.Secrets.beginningAtEnd(text)
	end := len(text)
	if end-tailAt >= minHeld {
		end = max(tailAt, r.passed)
	}
	added := text[r.passed:end]
	r.tail = text[tailAt:]
	r.passed = end - tailAt
	return added
}

// Flush returns the text that is held back.
func (r *StreamRedactor) Flush() string {
	held := r.tail[r.passed:]
	r.passed = len(r.tail)
	return held
}

// beginningAtEnd returns the length of the longest end of a text that begins a secret.
func (s Secrets) beginningAtEnd(text string) (longest int) {
	for _, one := range s {
		for n := min(len(one.value)-1, len(text)); n > longest; n-- {
			if strings.HasSuffix(text, one.value[:n]) {
				longest = n
			}
		}
	}
	return longest
}
