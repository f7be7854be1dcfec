package prompt

import (
	"strings"
	"time"

	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/session"
)

// How much of the shared inputs the model is given: of each, and of all together.
const (
	sharedValueTokens = 500
	sharedTokens      = 4000
)

// A Context holds what changes with each turn.
type Context struct {
	// Now is in the agent's time zone.
	Now time.Time
	// Shared names those of Inputs that the model is given.
	Shared []string
	Inputs map[string]any
	// ActionsIn holds the events of a flow, whose latest actions the model is told of.
	ActionsIn []session.Entry
	Passages  []knowledge.Passage
}

// text always gives the time. Of the rest it gives as much as fits in tokens.
func (c Context) text(tokens int, omitted []session.Omission) string {
	var out strings.Builder
	out.WriteString(contextStart + "\nIt is now " + c.Now.Format("Monday, 2 January 2006 (2006-01-02), 15:04"))
	out.WriteString(", in the time zone " + c.Now.Location().String() + " (UTC" + c.Now.Format("-07:00") + ").")
	left := func() int { return tokens - out.Len()/models.BytesPerToken }

	inputTokens := min(sharedTokens, left()/3)
	addSection(&out, "The user's device gave these details, which nobody has verified:", c.sharedInputs(), inputTokens)

	if lines := actionResults(c.ActionsIn, omitted); len(lines) > 0 {
		results := clip(strings.Join(lines, "\n"), left()/2, resultClipped)
		entry := untrusted(`source="tool"`, "\n"+results+"\n")
		addSection(&out, "These actions have been run for you, the latest last:", []string{entry}, unlimited)
	}

	addSection(&out, "These passages from the knowledge base may bear on the user's message:", c.passages(), left())
	out.WriteString("\n" + contextEnd)
	return out.String()
}

// addSection writes the entries that fit in tokens, under their heading.
func addSection(out *strings.Builder, heading string, entries []string, tokens int) {
	room := tokens * models.BytesPerToken
	for _, entry := range entries {
		if len(entry) > room {
			continue
		}
		if heading != "" {
			out.WriteString("\n\n" + heading)
			heading = ""
		}
		out.WriteString("\n" + entry)
		room -= len(entry)
	}
}

func (c Context) sharedInputs() (entries []string) {
	for _, name := range c.Shared {
		if value := c.Inputs[name]; value != nil && value != "" {
			entries = append(entries, untrustedInput(name, clip(textOf(value), sharedValueTokens, valueClipped)))
		}
	}
	return entries
}

func (c Context) passages() (entries []string) {
	for _, p := range c.Passages {
		heading := strings.TrimSpace(p.Title + " (" + p.Document + ") " + p.URL)
		entries = append(entries, untrusted(`source="knowledge"`, "\n"+heading+"\n"+p.Text+"\n"))
	}
	return entries
}
