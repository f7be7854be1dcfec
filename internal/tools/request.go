package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

var placeholder = regexp.MustCompile(`\{([^{}/]*)\}`)

// A Request is an HTTP call that has not been sent.
type Request struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body,omitempty"`
}

// Describe returns the request that Run would send, with its secrets masked.
func (r *Runner) Describe(t Tool, args json.RawMessage) (Request, error) {
	if !t.callsHTTP() {
		return Request{}, fault.New(fault.InvalidRequest, "%s is not a function or an action with a url, so it has no HTTP request to show", t.Name)
	}
	values, err := t.parse(args)
	var request Request
	if err == nil {
		request, err = t.request("<callId>", args, values)
	}
	if err != nil {
		return Request{}, fault.New(fault.InvalidRequest, "invalid arguments: %v", err)
	}
	for name := range t.Definition.Headers {
		name = http.CanonicalHeaderKey(name)
		if secretHeader(name) {
			request.Headers[name] = mask
		}
	}
	if u, err := url.Parse(request.URL); err == nil && u.User != nil {
		u.User = nil
		request.URL = u.String()
		request.Headers["Authorization"] = mask
	}
	request.URL = secretsOf(t.Definition).withPath(t.Definition).text(request.URL)
	return request, nil
}

// Origin returns the scheme, host and port to which a tool's secrets are bound.
func Origin(rawURL string) (string, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(rawURL, " #") {
		return "", errors.New("give an http:// or https:// URL with no spaces or #, and {name} only in its path or query")
	}
	return originOf(u), nil
}

func originOf(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

func (t Tool) callsHTTP() bool { return t.Definition.URL != "" && t.Definition.Type != TypeConnectors }

func (d Definition) method() string { return cmp.Or(strings.ToUpper(d.Method), http.MethodPost) }

func (t Tool) request(callID string, args json.RawMessage, values map[string]any) (Request, error) {
	def := t.Definition
	target, err := def.target(values)
	if err != nil {
		return Request{}, err
	}
	request := Request{Method: def.method(), URL: target, Headers: map[string]string{"Accept": "application/json, */*;q=0.5", "User-Agent": "turnway"}}
	if request.Method != http.MethodGet {
		var body bytes.Buffer
		if err := json.Compact(&body, orEmptyObject(args)); err != nil {
			return Request{}, err
		}
		request.Body = body.Bytes()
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

// target fills the URL's placeholders and, for GET, adds the other arguments
// to its query.
func (d Definition) target(values map[string]any) (string, error) {
	var problem error
	used := map[string]bool{}
	fill := func(template string, inPath bool) string {
		return placeholder.ReplaceAllStringFunc(template, func(match string) string {
			name := match[1 : len(match)-1]
			used[name] = true
			text := queryText(values[name])
			if !inPath {
				return url.QueryEscape(text)
			}
			if text == "" || climbs(text) {
				problem = fmt.Errorf(`%q is part of the URL's path, so it needs a value, with no "." or ".." for a segment`, name)
			}
			return url.PathEscape(text)
		})
	}
	path, fixed, _ := strings.Cut(d.URL, "?")
	path = fill(path, true)
	query := fill(withoutUnfilled(fixed, values), false)
	if d.method() == http.MethodGet {
		rest, err := queryOf(values, used, fixed+"&"+query)
		query = strings.Trim(query+"&"+rest, "&")
		problem = cmp.Or(problem, err)
	}
	if query != "" {
		path += "?" + query
	}
	return path, problem
}

// withoutUnfilled takes out of a query the parameters none of whose placeholders has a value.
func withoutUnfilled(query string, values map[string]any) string {
	filled := func(match []string) bool { return values[match[1]] != nil }
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		matches := placeholder.FindAllStringSubmatch(parameter, -1)
		return len(matches) > 0 && !slices.ContainsFunc(matches, filled)
	})
	return strings.Join(parameters, "&")
}

// climbs reports whether text leaves its segment on a server that decodes a
// path before it routes.
func climbs(text string) bool {
	if decoded, err := url.PathUnescape(text); err == nil {
		text = decoded
	}
	parts := strings.FieldsFunc(text, func(c rune) bool { return c == '/' || c == '\\' || c == ';' })
	for _, part := range parts {
		if part == "." || part == ".." {
			return true
		}
	}
	return len(parts) == 0
}

func queryOf(values map[string]any, used map[string]bool, fixed string) (string, error) {
	taken, _ := url.ParseQuery(strings.ToLower(fixed))
	query := url.Values{}
	for name, value := range values {
		if used[name] || value == nil {
			continue
		}
		if taken.Has(strings.ToLower(name)) {
			return "", fmt.Errorf("%q is fixed by the tool; leave it out", name)
		}
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			query.Add(name, queryText(item))
		}
	}
	return query.Encode(), nil
}

func queryText(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	return string(jsonx.Must(value))
}
