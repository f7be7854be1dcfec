package prompt

import (
	"slices"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/session"
)

// A Guess names what a provider may have refused in a prompt.
type Guess struct {
	// History is the part of the history to leave out, if its What is set.
	History session.Omission
	// Passages and Inputs are left out of one turn only, as the next may have others.
	Passages bool
	Inputs   bool
	// Repeated means that leaving out History has helped before.
	Repeated bool
	// Description names it for the agent's editors.
	Description string
}

// Without returns the prompt less what the guesses name.
func (p Prompt) Without(guesses ...Guess) Prompt {
	for _, g := range guesses {
		if g.History.What != "" {
			p.History.Omitted = append(slices.Clip(p.History.Omitted), g.History)
		}
		if g.Passages {
			p.Context.Passages = nil
		}
		if g.Inputs {
			p.Context.Shared = nil
			p.System.hidesInputs = true
		}
	}
	return p
}

// A guessList holds each guess once, and none that would leave out nothing.
type guessList []Guess

func (all *guessList) add(g Guess) {
	same := func(known Guess) bool {
		return known.History == g.History && known.Passages == g.Passages && known.Inputs == g.Inputs
	}
	if !same(Guess{}) && !slices.ContainsFunc(*all, same) {
		*all = append(*all, g)
	}
}

// addTentative adds the latest omission of some kinds that helped after what may have been an outage.
func (all *guessList) addTentative(d dialogue, kinds ...string) {
	for _, o := range slices.Backward(d.tentative) {
		o.Tentative = false
		if slices.Contains(kinds, o.What) && !slices.Contains(d.omitted, o) {
			all.add(Guess{History: o, Repeated: true, Description: "what an earlier turn had left out"})
			return
		}
	}
}

// omission is zero if there are no blocks.
func omission(what string, blocks []block) session.Omission {
	if len(blocks) == 0 {
		return session.Omission{}
	}
	return session.Omission{What: what, From: blocks[0].seq, Through: blocks[len(blocks)-1].seq}
}

// ImageGuesses returns the ways to leave out images, the likeliest cause first.
func (p Prompt) ImageGuesses() []Guess {
	d := p.History.dialogue()
	earlier := filter(d.earlier, block.hasImages)
	running := filter(d.running, block.hasImages)

	var all guessList
	all.addTentative(d, session.OmitImages, session.OmitImageLinks)
	if hasImage(running, isLink) && hasImage(running, isInline) {
		all.add(Guess{History: omission(session.OmitImageLinks, running), Description: "the new images that are links"})
	}
	all.add(Guess{History: omission(session.OmitImages, running), Description: "the new images"})
	all.add(Guess{History: omission(session.OmitImages, earlier), Description: "the earlier images"})
	all.add(Guess{History: omission(session.OmitImages, slices.Concat(earlier, running)), Description: "any images"})
	return all
}

// TextGuesses returns the ways to leave out text, the smallest and likeliest first.
// Unless the refusal names the messages, there are none before a turn has failed.
func (p Prompt) TextGuesses(refusal *model.Refusal) []Guess {
	d := p.History.dialogue()
	if !refusal.NamesMessages && !d.hasFailed {
		return nil
	}

	failedFrom := len(d.earlier)
	for failedFrom > 0 && d.earlier[failedFrom-1].failed {
		failedFrom--
	}
	failed := d.earlier[failedFrom:]
	// The provider took all before the last answered turn, when it answered that.
	lastExchange := d.earlier[turnStart(d.earlier, failedFrom-1):]
	// The request may be too long, in words that we do not know.
	olderHalf := d.earlier[:turnStart(d.earlier, len(d.earlier)/2)]
	failedCalls := filter(failed, block.hasCalls)
	earlierCalls := filter(d.earlier, block.hasCalls)
	passages := len(p.Context.Passages) > 0
	inputs := p.hasInputs()

	var all guessList
	all.addTentative(d, session.OmitCalls, session.OmitMessages)
	for _, g := range []Guess{
		{History: omission(session.OmitCalls, failedCalls), Description: "the tool calls of the turns that had failed"},
		{History: omission(session.OmitMessages, failed), Description: "the turns that had failed"},
		{Inputs: inputs, Description: "the session's inputs"},
		{Passages: passages, Description: "the knowledge passages"},
		{
			History:     omission(session.OmitMessages, failed),
			Passages:    passages,
			Inputs:      inputs,
			Description: "any failed turns, inputs or passages",
		},
		{History: omission(session.OmitCalls, earlierCalls), Description: "the earlier tool calls"},
		{History: omission(session.OmitMessages, olderHalf), Description: "the older half of the history"},
		{History: omission(session.OmitMessages, lastExchange), Description: "the last exchange"},
		{
			History:     omission(session.OmitMessages, d.earlier),
			Passages:    passages,
			Inputs:      inputs,
			Description: "any earlier messages, inputs or passages",
		},
	} {
		all.add(g)
	}
	return all
}

// filteredInARow is how many turns a content filter may stop before the history is blamed.
const filteredInARow = 3

// AfterFilter returns what later turns must leave out, now that a content filter has
// stopped a reply that was partly shown, and so cannot be asked for again.
func (p Prompt) AfterFilter() session.Omission {
	d := p.History.dialogue()
	if d.failedInARow+1 >= filteredInARow {
		return omission(session.OmitMessages, slices.Concat(d.earlier, d.running))
	}
	return omission(session.OmitMessages, d.running)
}

func (p Prompt) hasInputs() bool {
	withoutInputs := p.Without(Guess{Inputs: true})
	return len(p.Context.Shared) > 0 || withoutInputs.System.text(unlimited) != p.System.text(unlimited)
}

// turnStart returns the index of the first block of the turn that holds blocks[i].
func turnStart(blocks []block, i int) int {
	for i > 0 && blocks[i-1].seq == blocks[i].seq {
		i--
	}
	return max(i, 0)
}

func filter(blocks []block, keep func(block) bool) []block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return !keep(b) })
}

func hasImage(blocks []block, kind func(string) bool) bool {
	return slices.ContainsFunc(blocks, func(b block) bool { return slices.ContainsFunc(b.messages[0].Images, kind) })
}
