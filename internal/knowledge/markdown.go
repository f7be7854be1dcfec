package knowledge

import (
	"regexp"
	"strings"
)

func readText(text string, o *outline) error {
	var lines []string
	for line := range strings.Lines(text + "\n\n") {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
			continue
		}
		o.block(strings.Join(lines, "\n"))
		lines = lines[:0]
	}
	return nil
}

var (
	atxHeading     = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t]+(.*?)(?:[ \t]+#+)?$`)
	linkDefinition = regexp.MustCompile(`^ {0,3}\[([^\[\]^]{1,200})\]:[ \t]*\S+(?:[ \t]+["'(].*)?$`)
	linkLabel      = regexp.MustCompile(`\[([^\[\]]+)\]`)
	frontMatterKey = regexp.MustCompile(`^([\w-]+)[ \t]*[:=][ \t]*(.*)`)
)

// readMarkdown finds headings and blocks, and keeps their text as it was written.
func readMarkdown(text string, o *outline) error {
	var (
		lines       []string
		fence       string
		inComment   bool
		definitions = map[string]string{}
	)
	endBlock := func() {
		o.block(strings.Join(lines, "\n"))
		lines = lines[:0]
	}
	for line := range strings.Lines(readFrontMatter(text, o)) {
		line = strings.TrimRight(line, " \t\n")
		trimmed := strings.TrimSpace(line)
		switch {
		case fence != "":
			lines = append(lines, line)
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
		case inComment || strings.HasPrefix(trimmed, "<!--"):
			_, rest, closed := strings.Cut(trimmed, "-->")
			inComment = !closed
			if rest != "" {
				lines = append(lines, rest)
			}
		case strings.HasPrefix(trimmed, "~~~") || strings.HasPrefix(trimmed, "```") && !strings.Contains(strings.TrimLeft(trimmed, "`"), "`"):
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
			lines = append(lines, line)
		case trimmed == "":
			endBlock()
		case len(lines) == 1 && strings.Trim(trimmed, "=") == "":
			o.heading(1, lines[0])
			lines = lines[:0]
		case len(lines) == 1 && len(trimmed) > 1 && strings.Trim(trimmed, "-") == "":
			o.heading(2, lines[0])
			lines = lines[:0]
		case trimmed[0] == '#' && atxHeading.MatchString(line):
			endBlock()
			match := atxHeading.FindStringSubmatch(line)
			o.heading(len(match[1]), match[2])
		case trimmed[0] == '[' && len(line) <= maxLink && strings.ContainsAny(line, "/@") && linkDefinition.MatchString(line):
			definitions[strings.ToLower(linkDefinition.FindStringSubmatch(line)[1])] = trimmed
		default:
			lines = append(lines, line)
		}
	}
	endBlock()
	o.closeSections(0)
	if len(definitions) > 0 {
		addDefinitions(o, definitions)
	}
	return nil
}

// addDefinitions gives each passage the definitions of its reference links.
func addDefinitions(o *outline, definitions map[string]string) {
	for _, p := range o.passages {
		var added strings.Builder
		seen := map[string]bool{}
		for _, match := range linkLabel.FindAllStringSubmatch(p.text, -1) {
			if label := strings.ToLower(match[1]); definitions[label] != "" && !seen[label] {
				seen[label] = true
				added.WriteString("\n" + definitions[label])
			}
		}
		o.size += added.Len()
		if added.Len() > 0 && !o.full() {
			p.text += "\n" + added.String()
		}
	}
}

// readFrontMatter takes the title and URL from a leading block of keys, and
// returns what follows it.
func readFrontMatter(text string, o *outline) string {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, " \n"), "\n")
	mark := strings.TrimSpace(first)
	if mark != "---" && mark != "+++" {
		return text
	}
	keys, body, closed := strings.Cut(rest, "\n"+mark)
	if !closed || !frontMatterKey.MatchString(strings.TrimSpace(keys)) {
		return text
	}
	for line := range strings.Lines(keys) {
		if match := frontMatterKey.FindStringSubmatch(line); match != nil {
			switch value := strings.Trim(match[2], `"' `); strings.ToLower(match[1]) {
			case "title":
				o.title = value
			case "url":
				o.url = webURL(value)
			}
		}
	}
	return body
}
