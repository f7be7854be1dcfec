package sanitize

import (
	"regexp"
	"strings"
)

var (
	urlStart = regexp.MustCompile(`(?i)\b(?:https?://|mailto:|tel:)`)

	// How JSON and HTML spell characters that URLs have.
	jsonSpellings = strings.NewReplacer(`\/`, "/", `\u0026`, "&")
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
	text = jsonSpellings.Replace(text)
	for end := 0; ; {
		scheme := urlStart.FindStringIndex(text[end:])
		if scheme == nil {
			return urls
		}
		start := end + scheme[0]
		end = start + urlLen(text[:start], text[start:])
		found := text[start:end]
		end = max(end, start+scheme[1]-scheme[0])
		for _, url := range [...]string{found, htmlSpellings.Replace(found)} {
			if !seen[url] && parseURL(url) != nil {
				seen[url] = true
				urls = append(urls, strings.Clone(url))
			}
		}
	}
}

// urlLen measures the URL that starts s, given the text before it.
func urlLen(before, s string) int {
	var opener rune
	if before != "" {
		opener = rune(before[len(before)-1])
	}
	parens, squares, braces := 0, 0, 0
	end, stop := len(s), rune(0)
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
		if parens < 0 || squares < 0 || braces < 0 || endsURL(r) || strings.ContainsRune("`“”‘’«»…，。、；：！？（）「」【】", r) ||
			r == opener && (r == '\'' || r == '|') || (r == ',' || r == '|' || r == ';') && startsAnotherURL(s[:i], s[i+1:]) {
			end, stop = i, r
			break
		}
	}
	switch {
	case opener == '<' && stop == '>', opener == stop && strings.ContainsRune("\"'`", stop) && !strings.HasSuffix(s[:end], "."),
		stop == ')' && strings.HasSuffix(before, "]("):
		return end
	}
	trailing := ".,:;!?'*|"
	if opener == '_' || opener == '~' {
		trailing += string(opener)
	}
	return len(strings.TrimRight(s[:end], trailing))
}

// startsAnotherURL tells a list of URLs from one URL with others in its query.
func startsAnotherURL(before, after string) bool {
	return (strings.HasPrefix(after, "http://") || strings.HasPrefix(after, "https://")) &&
		!strings.Contains(before[max(len(before)-2048, 0):], "=http")
}
