package remoterun

import (
	"maps"
	"slices"
	"strings"
)

var reasoningTags = []string{"<think>", "</think>", "<thinking>", "</thinking>"}

// A ReasoningFilter removes the tagged reasoning that a model has written into a run's texts.
// An agent calls its model many times, so a block may come anywhere, and go on in another
// text. A tag between backticks is code, and stays. The zero value is ready to use.
type ReasoningFilter struct {
	thinking bool
	// open holds the texts that have not ended, by part.
	open map[int]*filteredText
}

type filteredText struct {
	// held may be the start of a tag.
	held   string
	inCode bool
	// begun means that something has been let through, and afterBlock that a block came before it.
	begun      bool
	afterBlock bool
}

// Write returns what a delta adds to its text.
func (f *ReasoningFilter) Write(delta Text) string {
	text := f.textOf(delta.Part)
	rest := text.held + delta.Delta
	text.held = ""
	var out strings.Builder
	for rest != "" {
		before, _, _ := strings.Cut(rest, "<")
		if before != "" {
			out.WriteString(f.pass(text, before))
			rest = rest[len(before):]
			continue
		}

		tag, mayBeTag := tagAt(rest)
		switch {
		case text.inCode || !mayBeTag:
			out.WriteString(f.pass(text, "<"))
			rest = rest[1:]
		case tag == "":
			text.held = rest
			rest = ""
		default:
			f.thinking = tag[1] != '/'
			text.afterBlock = true
			rest = rest[len(tag):]
		}
	}
	return out.String()
}

// End returns what is held back of a text that has ended.
func (f *ReasoningFilter) End(part int) string {
	text := f.textOf(part)
	delete(f.open, part)
	return f.pass(text, text.held)
}

// Parts returns the texts that have not ended, in order.
func (f *ReasoningFilter) Parts() []int { return slices.Sorted(maps.Keys(f.open)) }

func (f *ReasoningFilter) textOf(part int) *filteredText {
	if f.open == nil {
		f.open = map[int]*filteredText{}
	}
	if f.open[part] == nil {
		f.open[part] = &filteredText{}
	}
	return f.open[part]
}

// pass returns what may be shown of words that hold no tag.
func (f *ReasoningFilter) pass(text *filteredText, words string) string {
	if f.thinking {
		return ""
	}
	if text.afterBlock && !text.begun {
		words = strings.TrimLeft(words, " \t\r\n")
	}
	text.begun = text.begun || strings.TrimSpace(words) != ""
	if strings.Count(words, "`")%2 == 1 {
		text.inCode = !text.inCode
	}
	return words
}

// tagAt returns the tag that s begins with. If there is none, it reports whether more text could make one.
func tagAt(s string) (tag string, mayBeTag bool) {
	for _, tag := range reasoningTags {
		if strings.HasPrefix(s, tag) {
			return tag, true
		}
		mayBeTag = mayBeTag || strings.HasPrefix(tag, s)
	}
	return "", mayBeTag
}
