//go:build unix

package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
)

// A guideStep is a file that the reader saves, or commands that the reader runs.
type guideStep struct {
	// file is the path to save the content at. It is empty for commands.
	file    string
	content string
	// output is all that the commands print. In it, "…" stands for any text within a line.
	output string
}

var saveInstruction = regexp.MustCompile("Save\\s+this\\s+as\\s+`([^`]+)`")

// readSteps turns every code block of a guide into a step. A block must be one of these:
//
//   - a file, after a paragraph that says "Save this as `path`";
//   - commands, in the language sh;
//   - their output, in the language text, right after them.
func readSteps(t *testing.T, guide string) []guideStep {
	page := readPage(t, "docs/guides/"+guide)
	var steps []guideStep
	for _, node := range descendants(page.document) {
		if node.Kind() != ast.KindFencedCodeBlock && node.Kind() != ast.KindCodeBlock {
			continue
		}

		content := page.sourceOf(node)
		previous := node.PreviousSibling()
		file := fileToSave(page, previous)
		switch {
		case file != "":
			steps = append(steps, guideStep{file: file, content: content})
		case languageOf(page, node) == "sh":
			steps = append(steps, guideStep{content: content})
		case languageOf(page, node) == "text" && languageOf(page, previous) == "sh":
			steps[len(steps)-1].output = content
		default:
			t.Fatalf("%s has a block that is neither a file to save, commands nor their output:\n%s", guide, content)
		}
	}
	return steps
}

// fileToSave returns the path that a paragraph tells the reader to save the next block at.
func fileToSave(page markdownPage, node ast.Node) string {
	paragraph, ok := node.(*ast.Paragraph)
	if !ok {
		return ""
	}
	instruction := saveInstruction.FindStringSubmatch(page.sourceOf(paragraph))
	if instruction == nil {
		return ""
	}
	return instruction[1]
}

func languageOf(page markdownPage, node ast.Node) string {
	block, ok := node.(*ast.FencedCodeBlock)
	if !ok {
		return ""
	}
	return string(block.Language(page.source))
}

// outputMatches reports whether printed is the output that a guide shows.
func outputMatches(shown, printed string) bool {
	pattern := regexp.QuoteMeta(strings.TrimSpace(shown))
	pattern = strings.ReplaceAll(pattern, "…", ".*")
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(strings.TrimSpace(printed))
}
