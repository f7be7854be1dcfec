package httptool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

// A Request is an HTTP call that has not been sent.
type Request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body,omitempty"`
}

func methodOf(def tools.Definition) string {
	return cmp.Or(strings.ToUpper(def.Method), http.MethodPost)
}

func newRequest(t tools.Tool, callID string, args json.RawMessage) (Request, error) {
	def := t.Definition
	values, err := t.Parse(args)
	if err != nil {
		return Request{}, err
	}
	target, err := fillURL(def, values)
	if err != nil {
		return Request{}, err
	}

	request := Request{
		Method:  methodOf(def),
		URL:     target,
		Headers: map[string]string{"Accept": "application/json, */*;q=0.5", "User-Agent": "turnway"},
	}
	if request.Method != http.MethodGet {
		request.Body = compact(args)
		request.Headers["Content-Type"] = "application/json"
	}
	for name, value := range def.Headers {
		request.Headers[http.CanonicalHeaderKey(name)] = strings.TrimSpace(value)
	}
	if t.Write {
		request.Headers["Idempotency-Key"] = callID
	}
	return request, nil
}

// compact takes arguments that have been parsed, and so are valid JSON or blank.
func compact(args json.RawMessage) json.RawMessage {
	var body bytes.Buffer
	if json.Compact(&body, args) != nil {
		return []byte("{}")
	}
	return body.Bytes()
}

// Describe returns the request that a call of def would send, with its secrets masked.
func Describe(def tools.Definition, args json.RawMessage) (Request, error) {
	isHTTPType := def.Type == tools.TypeFunction || def.Type == tools.TypeAction
	if !isHTTPType || def.URL == "" {
		return Request{}, fault.New(fault.InvalidRequest,
			"%s is not a function or an action with a url, so it has no HTTP request to show", def.Name)
	}
	request, err := newRequest(tools.NewTool(def, def.Type == tools.TypeAction), "<callId>", args)
	if err != nil {
		return Request{}, fault.New(fault.InvalidRequest, "invalid arguments: %v", err)
	}

	for name := range def.Headers {
		if remote.IsSecretHeader(name) {
			request.Headers[http.CanonicalHeaderKey(name)] = remote.Mask
		}
	}
	u, err := url.Parse(request.URL)
	if err == nil && u.User != nil {
		u.User = nil
		request.URL = u.String()
		request.Headers["Authorization"] = remote.Mask
	}
	request.URL = remote.SecretsOf(def).WithPath(def).Redact(request.URL)
	return request, nil
}
