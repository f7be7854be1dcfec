package httpchat

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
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

// asRefusal wraps reported in a *model.Refusal, if the request's content may be the cause of err.
func asRefusal(req *model.Request, err, reported error) error {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return reported
	}
	invalid := slices.Contains(invalidStatuses, f.status)
	mayBeRefusal := f.blamesMessages() || invalid || f.inStream || slices.Contains(doubtfulStatuses, f.status)
	if !mayBeRefusal {
		return reported
	}

	textTooLarge := f.status == http.StatusRequestEntityTooLarge && !models.HasImages(req)
	filtered := f == errFiltered
	unexplained := f.inStream && !filtered && !f.blamesMessages()
	return &model.Refusal{
		Err:           reported,
		TooLong:       f.exceedsContext() || textTooLarge,
		ContextSize:   f.contextSize(),
		NamesMessages: invalid && messageWords.MatchString(f.words()),
		MayBeOutage:   f.temporary || unexplained,
		Filtered:      filtered,
	}
}
