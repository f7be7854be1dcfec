package openai

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// detailPath is the detail in which a fault names the request's faulty member.
const detailPath = "path"

type apiError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	Param   any    `json:"param"`
	Code    string `json:"code"`
}

// errorBody returns a failure in OpenAI's shape.
func errorBody(failure *fault.Error) []byte {
	e := apiError{
		// This protocol's requests have no mid, and the header does its work.
		Message: strings.ReplaceAll(failure.Message, "the same mid", "the same "+idempotencyHeader),
		Type:    "invalid_request_error",
		Param:   failure.Details[detailPath],
		Code:    strings.ToLower(string(failure.Code)),
	}
	switch {
	case failure.Code == fault.Unauthorized:
		e.Code = "invalid_api_key"
	case failure.Code == fault.NotFound && e.Param == "model":
		e.Code = "model_not_found"
	case failure.Code == fault.RateLimited:
		e.Type = "rate_limit_error"
		e.Code = "rate_limit_exceeded"
	case failure.HTTPStatus() >= http.StatusInternalServerError:
		e.Type = "server_error"
	}
	return jsonx.Must(map[string]apiError{"error": e})
}

// setErrorHeaders also tells the SDKs whether to retry, which they otherwise judge by the status.
func setErrorHeaders(header http.Header, failure *fault.Error, retry bool) {
	failure.SetHeaders(header.Set)
	header.Set("X-Should-Retry", strconv.FormatBool(retry))
}

// maxRetryAfter is the longest wait, in seconds, that is left to an SDK's own retry.
const maxRetryAfter = 60

// isTemporary reports whether the same request may soon succeed. A turn that has failed
// never does, as its retry is given the stored failure.
func isTemporary(failure *fault.Error) bool {
	switch failure.Code {
	case fault.Restarting, fault.Unavailable, fault.Busy:
		return true
	case fault.RateLimited:
		seconds, isRefusal := failure.Details[fault.DetailRetryAfter].(int)
		return isRefusal && seconds <= maxRetryAfter
	}
	return false
}
