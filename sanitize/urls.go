package sanitize

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	// How JSON and Markdown, and then HTML, spell characters that URLs have.
	backslashed   = regexp.MustCompile(`\\(?:u[[:xdigit:]]{4}|[/_&*~#.()-])`)
	htmlSpellings = strings.NewReplacer("&amp;", "&", "&#38;", "&")
)

// URLs returns each whole http, https, mailto and tel URL in prose, Markdown,
// HTML or JSON text, once, in the form that [Policy.Grounded] is asked about.
//
// Punctuation that ends a sentence or closes a bracket is not part of a URL,
// unless quotes or a link's parentheses show that it is. A URL with "&amp;" is
// returned both as written and decoded.
func URLs(text string) []string {
	var urls []string
	seen := map[string]bool{}
	text = backslashed.ReplaceAllStringFunc(text, unescape)
	for end := 0; ; {
		colon := strings.IndexByte(text[end:], ':')
		if colon < 0 {
			return urls
		}
		colon += end
		start := colon - schemeLen(text[:colon])
		found := ""
		if start < colon {
			found = text[start : start+urlLen(text[:start], text[start:])]
		}
		end = max(start+len(found), colon+1)
		if found == "" {
			continue
		}
		for _, url := range [...]string{found, htmlSpellings.Replace(found)} {
			if !seen[url] && parseURL(url) != nil {
				seen[url] = true
				urls = append(urls, strings.Clone(url))
			}
		}
	}
}

func unescape(escape string) string {
	if escape[1] != 'u' {
		return escape[1:]
	}
	unit, _ := strconv.ParseUint(escape[2:], 16, 16)
	return string(rune(unit))
}

// schemeLen measures the scheme that s ends with, if any.
func schemeLen(s string) int {
	for _, scheme := range forLink.schemes {
		start := len(s) - len(scheme)
		if start < 0 || !strings.EqualFold(s[start:], scheme) {
			continue
		}
		if scheme != "tel" || start == 0 || !unicode.IsLetter(rune(s[start-1])) { // not "Hotel:"
			return len(scheme)
		}
	}
	return 0
}

// closingPunctuation ends a URL in prose, though a URL could hold it.
const closingPunctuation = "`“”‘’«»…，。、；：！？（）「」【】"

// urlLen measures the URL that starts s, given the text before it.
func urlLen(before, s string) int {
	var opener rune
	if before != "" {
		opener = rune(before[len(before)-1])
	}
	end, stop := findURLEnd(s, opener)

	// A URL between delimiters keeps the punctuation at its end.
	inAngles := opener == '<' && stop == '>'
	inQuotes := opener == stop && strings.ContainsRune("\"'`", stop) && !strings.HasSuffix(s[:end], ".")
	inLink := stop == ')' && strings.HasSuffix(before, "](")
	if inAngles || inQuotes || inLink {
		return end
	}

	trailing := ".,:;!?'*|"
	if opener == '_' || opener == '~' {
		trailing += string(opener)
	}
	return len(strings.TrimRight(s[:end], trailing))
}

// findURLEnd returns the first character that is not part of the URL that starts s, and its
// offset. At the end of s the character is 0. opener is the one before the URL.
func findURLEnd(s string, opener rune) (end int, stop rune) {
	var parens, squares, braces int
	for i, r := range s {
		switch r {
		case '(':
			parens++
		case ')':
			parens--
		case '[':
			squares++
		case ']':
			squares--
		case '{':
			braces++
		case '}':
			braces--
		}

		unbalanced := parens < 0 || squares < 0 || braces < 0
		closesOpener := r == opener && (r == '\'' || r == '|')
		separatesURLs := (r == ',' || r == '|' || r == ';') && startsAnotherURL(s[:i], s[i+1:])
		if unbalanced || closesOpener || separatesURLs || endsURL(r) || strings.ContainsRune(closingPunctuation, r) {
			return i, r
		}
	}
	return len(s), 0
}

// startsAnotherURL tells a list of URLs from one URL with others in its query.
func startsAnotherURL(before, after string) bool {
	return (strings.HasPrefix(after, "http://") || strings.HasPrefix(after, "https://")) &&
		!strings.Contains(before[max(len(before)-2048, 0):], "=http")
}
