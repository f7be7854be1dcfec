package remote

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/tools"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	// Mask stands in for a secret.
	Mask = "[redacted]"
	// MaxErrorBytes bounds what is passed on of an error.
	MaxErrorBytes = 4 << 10
)

// Values shorter than these would match ordinary text.
const (
	MinNamedSecret  = 4 // under a name that says it is one
	minHeaderSecret = 8
	minURLSecret    = 20
)

var (
	plainHeader    = regexp.MustCompile(`(?i)^(accept(-.*)?|content-(type|language)|user-agent|cache-control|.*-version)$`)
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|sig|credential`)
	jsonString     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// IsSecretHeader reports whether a header may hold a credential.
func IsSecretHeader(name string) bool { return !plainHeader.MatchString(name) }

// Secrets holds a tool's credentials, longest first.
type Secrets []secret

type secret struct {
	value  string
	echoes *regexp.Regexp
}

// SecretsOf returns tokens, and the credentials in a definition's URL and headers.
func SecretsOf(def tools.Definition, tokens ...string) Secrets {
	var s Secrets
	for _, token := range tokens {
		s.add(token, MinNamedSecret)
	}
	for name, value := range def.Headers {
		if IsSecretHeader(name) {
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
			s.add(value, minLength(name, minURLSecret))
			s.add(decoded, minLength(name, minURLSecret))
		}
	}
	slices.SortFunc(s, func(a, b secret) int { return len(b.value) - len(a.value) })
	return s
}

// WithPath adds the segments of the URL's path that look like tokens, as a
// webhook's do. They may be mere ids, so a successful output keeps them.
func (s Secrets) WithPath(def tools.Definition) Secrets {
	s = slices.Clone(s)
	if u, err := url.Parse(def.URL); err == nil {
		for segment := range strings.SplitSeq(u.Path, "/") {
			if strings.ContainsAny(segment, "0123456789") && !Placeholder.MatchString(segment) {
				s.add(segment, minURLSecret)
			}
		}
	}
	return s
}

func minLength(name string, otherwise int) int {
	if credentialName.MatchString(name) {
		return MinNamedSecret
	}
	return otherwise
}

func (s *Secrets) addHeader(name, value string) {
	size := minLength(name, minHeaderSecret)
	s.add(value, size)
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, content, _ := strings.Cut(cookie, "=")
			s.add(content, minHeaderSecret)
		}
		return
	}

	scheme, token, _ := strings.Cut(value, " ")
	s.add(strings.TrimSpace(token), size)
	login, err := base64.StdEncoding.DecodeString(token)
	if err == nil && strings.EqualFold(scheme, "Basic") {
		s.addLogin(string(login))
	}
}

// addLogin takes user:password. Some services put their key in the user's place.
func (s *Secrets) addLogin(login string) {
	user, password, _ := strings.Cut(login, ":")
	s.add(login, MinNamedSecret)
	s.add(password, MinNamedSecret)
	if len(password) < MinNamedSecret {
		s.add(user, MinNamedSecret)
	}
}

func (s *Secrets) add(value string, minimum int) {
	if len(value) < minimum {
		return
	}
	forms := []string{
		value,
		base64.RawStdEncoding.EncodeToString([]byte(value)),
		base64.RawURLEncoding.EncodeToString([]byte(value)),
	}
	for _, form := range forms {
		if !slices.ContainsFunc(*s, func(known secret) bool { return known.value == form }) {
			*s = append(*s, secret{value: form, echoes: anyEscaping(form)})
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

// Redact masks the secrets in text.
func (s Secrets) Redact(text string) string {
	for _, one := range s {
		text = one.echoes.ReplaceAllLiteralString(text, Mask)
	}
	return text
}

// Output turns what a server sent into valid UTF-8 JSON with no secret in it:
// JSON stays JSON, and anything else becomes a string. Letters stand unescaped, as
// models misread \u escapes and pay several tokens for each.
func (s Secrets) Output(body []byte) json.RawMessage {
	body = bytes.ToValidUTF8(bytes.TrimPrefix(body, []byte("\uFEFF")), []byte("\uFFFD"))
	var compact bytes.Buffer
	if json.Compact(&compact, body) != nil || tools.TooDeep(compact.Bytes()) {
		return jsonx.Must(s.Redact(unescapeLetters(string(body))))
	}
	clean := jsonString.ReplaceAllFunc(compact.Bytes(), func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // it is part of valid JSON
		return jsonx.Must(s.Redact(unescapeLetters(text)))
	})
	redacted := s.Redact(string(clean))
	if redacted != string(clean) { // echoed as a number
		return jsonx.Must(redacted)
	}
	return clean
}

// Explain words a transport's error without its URL, whose path may be a secret too.
func (s Secrets) Explain(err error) string {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the server closed the connection before it had answered"
	}
	return tools.Clip(s.Redact(err.Error()), MaxErrorBytes)
}
