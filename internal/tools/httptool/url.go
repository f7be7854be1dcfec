package httptool

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

// fillURL fills the URL's placeholders and, for GET, adds the other arguments
// to its query.
func fillURL(def tools.Definition, values map[string]any) (string, error) {
	var problem error
	used := map[string]bool{}
	fill := func(template string, inPath bool) string {
		return remote.Placeholder.ReplaceAllStringFunc(template, func(match string) string {
			name := match[1 : len(match)-1]
			used[name] = true
			text := tools.TextOf(values[name])
			if !inPath {
				return url.QueryEscape(text)
			}
			if text == "" || leavesSegment(text) {
				problem = fmt.Errorf(`%q is part of the URL's path, so it needs a value, with no "." or ".." for a segment`, name)
			}
			return url.PathEscape(text)
		})
	}

	path, fixed, _ := strings.Cut(def.URL, "?")
	path = fill(path, true)
	query := fill(withoutUnfilled(fixed, values), false)
	if methodOf(def) == http.MethodGet {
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
		matches := remote.Placeholder.FindAllStringSubmatch(parameter, -1)
		return len(matches) > 0 && !slices.ContainsFunc(matches, filled)
	})
	return strings.Join(parameters, "&")
}

// leavesSegment reports whether text leaves its segment on a server that decodes a
// path before it routes.
func leavesSegment(text string) bool {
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
			query.Add(name, tools.TextOf(item))
		}
	}
	return query.Encode(), nil
}
