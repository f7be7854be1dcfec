package tools

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const mask = "[redacted]"

// Values shorter than these would match ordinary text.
const (
	minNamedSecret  = 4 // under a name that says it is one
	minHeaderSecret = 8
	minURLSecret    = 20
)

var (
	plainHeader    = regexp.MustCompile(`(?i)^(accept(-.*)?|content-(type|language)|user-agent|cache-control|.*-version)$`)
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|sig|credential`)
	jsonString     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

func secretHeader(name string) bool { return !plainHeader.MatchString(name) }

// secrets holds a tool's credentials, longest first.
type secrets []secret

type secret struct {
	value  string
	echoes *regexp.Regexp
}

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
			s.add(value, shortest(name, minURLSecret))
			s.add(decoded, shortest(name, minURLSecret))
		}
	}
	slices.SortFunc(s, func(a, b secret) int { return len(b.value) - len(a.value) })
	return s
}

// withPath adds the segments of the URL's path that look like tokens, as a
// webhook's do. They may be mere ids, so a successful output keeps them.
func (s secrets) withPath(def Definition) secrets {
	s = slices.Clone(s)
	if u, err := url.Parse(def.URL); err == nil {
		for segment := range strings.SplitSeq(u.Path, "/") {
			if strings.ContainsAny(segment, "0123456789") && !placeholder.MatchString(segment) {
				s.add(segment, minURLSecret)
			}
		}
	}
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
	for _, form := range []string{value, base64.RawStdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value))} {
		if !slices.ContainsFunc(*s, func(known secret) bool { return known.value == form }) {
			*s = append(*s, secret{form, anyEscaping(form)})
		}
	}
}

// anyEscaping matches value however a JSON, URL or HTML encoder wrote each of
// its punctuation marks.
func anyEscaping(value string) *regexp.Regexp {
	var pattern strings.Builder
	for _, c := range value {
		if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
			pattern.WriteRune(c)
		} else {
			fmt.Fprintf(&pattern, `(?:(?:\\+u[[:xdigit:]]{4})+|(?:%%(?:25)?[[:xdigit:]]{2})+|&#?\w+;|\+|\\*\x{%x})`, c)
		}
	}
	return regexp.MustCompile(pattern.String())
}

func (s secrets) text(text string) string {
	for _, one := range s {
		text = one.echoes.ReplaceAllLiteralString(text, mask)
	}
	return text
}

// output turns what a server sent into valid UTF-8 JSON with no secret in it:
// JSON stays JSON, and anything else becomes a string. Letters stand unescaped, as
// models misread \u escapes and pay several tokens for each.
func (s secrets) output(body []byte) json.RawMessage {
	body = bytes.ToValidUTF8(bytes.TrimPrefix(body, []byte("\uFEFF")), []byte("\uFFFD"))
	var compact bytes.Buffer
	if json.Compact(&compact, body) != nil || tooDeep(compact.Bytes()) {
		return jsonx.Must(s.text(unescapeLetters(string(body))))
	}
	clean := jsonString.ReplaceAllFunc(compact.Bytes(), func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // it is part of valid JSON
		return jsonx.Must(s.text(unescapeLetters(text)))
	})
	if redacted := s.text(string(clean)); redacted != string(clean) { // echoed as a number
		return jsonx.Must(redacted)
	}
	return clean
}

// tooDeep reports whether valid JSON nests further than the parsers that read
// the log can be trusted to follow.
func tooDeep(doc []byte) bool {
	depth := 0
	quoted := false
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
