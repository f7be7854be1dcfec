package sanitize

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// A Policy says what a turn may show. The zero value is web chat with no good URL.
type Policy struct {
	Channel Channel

	// Grounded reports whether a URL, exactly as URLs returns it, came from a
	// trusted source. It may be nil.
	Grounded func(url string) bool

	// AllowedURLs also grounds every URL with the origin of one of these and a
	// path at or below its path. A mailto: or tel: entry grounds only itself.
	AllowedURLs []string

	// AnyURL turns grounding off. Schemes and image extensions are still checked.
	AnyURL bool

	// Fallback is the Markdown of a finished turn that has nothing else to show.
	// If it is blank, a short apology in English is used.
	Fallback string
}

// A urlUse is what a place in a message asks of its URL.
type urlUse struct {
	schemes    []string
	extensions []string
}

var (
	forLink  = urlUse{schemes: []string{"http", "https", "mailto", "tel"}}
	forFrame = urlUse{schemes: []string{"https"}}
	forImage = urlUse{
		schemes:    []string{"http", "https"},
		extensions: []string{".png", ".jpg", ".jpeg", ".webp", ".gif", ".svg", ".avif", ".bmp"},
	}
)

// checkURL returns why a URL is not good for a use, or "".
func (p *Policy) checkURL(raw string, use urlUse) reason {
	u := parseURL(raw)
	if u == nil || !slices.Contains(use.schemes, u.Scheme) {
		return badURL
	}

	if use.extensions != nil {
		extension := u.Path[max(strings.LastIndexByte(u.Path, '.'), 0):]
		if !slices.Contains(use.extensions, strings.ToLower(extension)) {
			return notAnImage
		}
	}
	if p.AnyURL {
		return ""
	}

	for _, allowed := range p.AllowedURLs {
		base := parseURL(allowed)
		if base != nil && (raw == allowed || isUnder(u, base)) {
			return ""
		}
	}
	// Grounded comes last, as it may have to look the URL up.
	if p.Grounded != nil && p.Grounded(raw) {
		return ""
	}
	return ungroundedURL
}

// parseURL returns nil unless raw is an absolute URL that a browser reads as Go does.
func parseURL(raw string) *url.URL {
	if strings.ContainsFunc(raw, endsURL) {
		return nil
	}
	u, err := url.Parse(raw)
	if err != nil && strings.Contains(raw, "%") {
		// Browsers take a stray percent sign as it stands.
		u, err = url.Parse(strings.ReplaceAll(raw, "%", "%25"))
	}
	if err != nil {
		return nil
	}

	lacksHost := strings.HasPrefix(u.Scheme, "http") && u.Hostname() == ""
	relative := u.Host == "" && u.Opaque == ""
	if lacksHost || relative {
		return nil
	}
	return u
}

// endsURL reports whether r cannot be part of a URL.
func endsURL(r rune) bool {
	if r >= 0x7F {
		return unicode.IsControl(r) || unicode.IsSpace(r)
	}
	return r <= ' ' || r == '\\' || r == '<' || r == '>' || r == '"'
}

// isUnder reports whether u has base's origin and a path at or below base's.
func isUnder(u, base *url.URL) bool {
	sameOrigin := u.Scheme == base.Scheme && port(u) == port(base) && strings.EqualFold(u.Hostname(), base.Hostname())
	if !sameOrigin || u.Host == "" || u.User != nil {
		return false
	}
	prefix := strings.TrimSuffix(base.EscapedPath(), "/")
	below, ok := strings.CutPrefix(u.EscapedPath(), prefix)
	return ok && (below == "" || below[0] == '/') && (prefix == "" || !mayTraverse(u.Path))
}

var encodedSeparators = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", `\`, "/", "%25", "%")

// mayTraverse reports whether a browser, or a server that decodes the path again or
// strips ";parameters", could find a ".." in a decoded path.
func mayTraverse(path string) bool {
	path = encodedSeparators.Replace(encodedSeparators.Replace(strings.ToLower(path)))
	for segment := range strings.SplitSeq(path, "/") {
		name, _, _ := strings.Cut(segment, ";")
		if strings.TrimSpace(name) == ".." {
			return true
		}
	}
	return false
}

func port(u *url.URL) string {
	p := u.Port()
	if p != "" {
		return p
	}
	if u.Scheme == "https" {
		return "443"
	}
	return "80"
}
