package knowledge

import (
	"regexp"
	"strings"
)

// frontMatterKey matches a key and its value, in YAML or TOML.
var frontMatterKey = regexp.MustCompile(`^([\w-]+)[ \t]*[:=][ \t]*(.*)`)

// readFrontMatter takes the title and URL from a leading block of keys, and
// returns what follows it. The block need not be valid YAML or TOML.
func readFrontMatter(text string, o *outline) string {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \n"), "\n")
	delimiter := strings.TrimSpace(first)
	if delimiter != "---" && delimiter != "+++" {
		return text
	}

	keys, body, closed := strings.Cut(rest, "\n"+delimiter)
	if !closed || !frontMatterKey.MatchString(strings.TrimSpace(keys)) {
		return text
	}

	for line := range strings.Lines(keys) {
		match := frontMatterKey.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		value := strings.Trim(match[2], `"' `)
		switch strings.ToLower(match[1]) {
		case "title":
			o.title = value
		case "url":
			o.url = webURL(value)
		}
	}
	return body
}
