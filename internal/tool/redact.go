package tool

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/jsonx"
)

const mask = "[redacted]"

// Values shorter than these would match ordinary text.
const (
	minNamedSecret  = 4 // under a name that says it is one
	minHeaderSecret = 8
	minQuerySecret  = 20
)

var (
	plainHeader    = regexp.MustCompile(`(?i)^(accept(-.*)?|content-(type|language)|user-agent|cache-control|.*-version)$`)
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|sig|credential`)
	jsonString     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func secretHeader(name string) bool { return !plainHeader.MatchString(name) }

// secrets holds every form in which a server might echo a credential, longest first.
type secrets []string

func secretsOf(def Definition, tokens ...string) secrets {
	var s secrets
	for _, token := range tokens {
		s.add(token, minNamedSecret)
	}
	for name, value := range def.Headers {
		if secretHeader(name) {
			s.addHeader(name, strings.TrimSpace(value))
		}
	}
	if u, err := url.Parse(def.URL); err == nil {
		if u.User != nil {
			password, _ := u.User.Password()
			s.addLogin(u.User.Username() + ":" + password)
		}
		for pair := range strings.SplitSeq(u.RawQuery, "&") {
			name, value, _ := strings.Cut(pair, "=")
			decoded, _ := url.QueryUnescape(value)
			s.add(value, shortest(name, minQuerySecret))
			s.add(decoded, shortest(name, minQuerySecret))
		}
	}
	slices.SortFunc(s, func(a, b string) int { return len(b) - len(a) })
	return s
}

func shortest(name string, otherwise int) int {
	if credentialName.MatchString(name) {
		return minNamedSecret
	}
	return otherwise
}

func (s *secrets) addHeader(name, value string) {
	size := shortest(name, minHeaderSecret)
	s.add(value, size)
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, content, _ := strings.Cut(cookie, "=")
			s.add(content, minHeaderSecret)
		}
	} else if scheme, token, ok := strings.Cut(value, " "); ok {
		s.add(strings.TrimSpace(token), size)
		if login, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
			s.addLogin(string(login))
		}
	}
}

// addLogin takes user:password. Some services put their key in the user's place.
func (s *secrets) addLogin(login string) {
	user, password, _ := strings.Cut(login, ":")
	s.add(login, minNamedSecret)
	s.add(password, minNamedSecret)
	if len(password) < minNamedSecret {
		s.add(user, minNamedSecret)
	}
}

func (s *secrets) add(value string, minimum int) {
	if len(value) < minimum {
		return
	}
	quoted := jsonx.Must(value)
	escaped := string(quoted[1 : len(quoted)-1])
	for _, form := range []string{
		value, escaped, strings.ReplaceAll(escaped, "/", `\/`), html.EscapeString(value), url.QueryEscape(value), url.PathEscape(value),
		base64.RawStdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
	} {
		if !slices.Contains(*s, form) {
			*s = append(*s, form)
		}
	}
}

func (s secrets) text(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// output turns what a server sent into valid UTF-8 JSON with no secret in it:
// JSON stays JSON, and anything else becomes a string.
func (s secrets) output(body []byte) json.RawMessage {
	body = bytes.ToValidUTF8(bytes.TrimPrefix(body, []byte("\uFEFF")), []byte("\uFFFD"))
	var compact bytes.Buffer
	if json.Compact(&compact, body) != nil || tooDeep(compact.Bytes()) {
		return jsonx.Must(s.text(string(body)))
	}
	clean := jsonString.ReplaceAllFunc(compact.Bytes(), func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // it is part of valid JSON
		if redacted := s.text(text); redacted != text || strings.ContainsRune(text, '\uFFFD') {
			return jsonx.Must(redacted)
		}
		return literal
	})
	if redacted := s.text(string(clean)); redacted != string(clean) { // echoed as a number
		return jsonx.Must(redacted)
	}
	return clean
}

// tooDeep reports whether valid JSON nests further than the parsers that read
// the log can be trusted to follow.
func tooDeep(doc []byte) bool {
	depth, quoted := 0, false
	for i := 0; i < len(doc) && depth <= 4*maxDepth; i++ {
		switch c := doc[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '[' || c == '{'):
			depth++
		case !quoted && (c == ']' || c == '}'):
			depth--
		}
	}
	return depth > 0
}
