package models

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
)

var (
	tooLongWords = regexp.MustCompile(`context[ _](length|size|window|limit)|(prompt|input|context|messages?) (is |are )?too long|` +
		`reduce the length|(prompt|input|model) length|token limit|max_new_tokens|token count.* exceeds|too many (input )?tokens`)
	contextSizeWords = regexp.MustCompile(`(?:context (?:length|size|window) (?:is |of |\()|> |<= )(\d{3,8})`)
	rateLimitWords   = regexp.MustCompile(`rate.?limit|per min|quota`)
	messageWords     = regexp.MustCompile(`message|content|prompt|input|history|conversation|role|tool.?(call|use|result)|function.?call|` +
		`polic(y|ies)|filter|flagged|moderation|safety|sensitive|character|utf-?8|surrogate`)
	imageWords = regexp.MustCompile(`image|multimodal|\bvision`)

	invalidStatuses = []int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
	}
	// Moderation answers 403 or 451. OpenRouter refuses an image with 404 or 502, and llama.cpp with 500.
	doubtfulStatuses = []int{
		http.StatusForbidden, http.StatusNotFound, http.StatusUnavailableForLegalReasons,
		http.StatusInternalServerError, http.StatusBadGateway,
	}
)

func (f *failure) exceedsContext() bool {
	words := f.words()
	if strings.Contains(words, "request too large") { // also said of one request that is over a whole rate limit
		return true
	}
	return f.status != http.StatusTooManyRequests && !rateLimitWords.MatchString(words) && tooLongWords.MatchString(words)
}

// contextSize is 0 unless the provider gave it.
func (f *failure) contextSize() (tokens int) {
	if match := contextSizeWords.FindStringSubmatch(f.words()); match != nil {
		tokens, _ = strconv.Atoi(match[1]) // at most eight digits
	}
	return tokens
}

// blamesMessages reports whether an error that looks like an outage is none.
func (f *failure) blamesMessages() bool {
	return f.exceedsContext() || f.status != http.StatusTooManyRequests && imageWords.MatchString(f.words())
}

// asRefusal wraps explained, the error that callers get for cause, if it is a Refusal.
func asRefusal(req *Request, cause, explained error) error {
	f, ok := errors.AsType[*failure](cause)
	if !ok || !fault.Is(explained, fault.ModelError) {
		return explained
	}
	invalid := slices.Contains(invalidStatuses, f.status)
	refusal := &Refusal{
		TooLong:       f.exceedsContext() || f.status == http.StatusRequestEntityTooLarge && !HasImages(req),
		ContextSize:   f.contextSize(),
		NamesMessages: invalid && messageWords.MatchString(f.words()),
		MayBeOutage:   f.passing || f.inStream && f != errFiltered && !f.blamesMessages(),
		Filtered:      f == errFiltered,
		Err:           explained,
	}
	if f.blamesMessages() || invalid || f.inStream || slices.Contains(doubtfulStatuses, f.status) {
		return refusal
	}
	return explained
}
