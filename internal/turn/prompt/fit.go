package prompt

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
)

// Sizes here are in estimated tokens.
const (
	// minRunningTokens is the least budget of the running turn's messages, and of its results.
	minRunningTokens = 2000
	// minMessageTokens is the size up to which an earlier message is dropped and never clipped.
	minMessageTokens = 1000
	// An earlier result is clipped to no less than the budget divided by this.
	shortestResultShare = 128
	// A user's earlier message may stay this many times longer than a result.
	messagesPerResult = 8
)

// fit shortens the dialogue to the agent's budget, on top of which come the running
// turn's results. modelRoom is what the model's own context has left for all of it.
func (d *dialogue) fit(budget, modelRoom int, partial bool) {
	runningBudget := max(budget, minRunningTokens)
	// The new messages and results always leave a part for what was said before.
	clipTogether(d.running, model.RoleUser, min(runningBudget*3/4, modelRoom/2), messageClipped)
	newMessages := tokensOfRole(d.running, model.RoleUser)
	clipSteps(d.running, runningBudget)
	clipTogether(d.running, model.RoleTool, (modelRoom-newMessages)*2/3, resultClipped)

	// The running turn's results are not counted against the budget, so that what comes
	// before them is the same in each of its steps.
	forEarlier := min(budget-newMessages, modelRoom-tokensOf(d.running))
	shortenEarlier(d.earlier, min(budget, modelRoom), forEarlier)
	d.earlier = dropOldest(d.earlier, forEarlier, partial)
}

// clipSteps gives each step's results what the steps before it left of the budget, and
// at least a quarter of it. No step changes an earlier one, which would cost its thinking.
func clipSteps(running []block, budget int) {
	left := budget
	for step := range slices.Chunk(running, 1) {
		clipTogether(step, model.RoleTool, max(left, budget/4), resultClipped)
		left -= tokensOfRole(step, model.RoleTool)
	}
}

// clipTogether clips the longest messages of one role, so that they all fit in tokens.
func clipTogether(blocks []block, role string, tokens int, note string) {
	if tokensOfRole(blocks, role) <= tokens {
		return
	}

	firstTooLarge := sort.Search(max(tokens, 0), func(each int) bool {
		total := 0
		for m := range messagesOf(blocks, role) {
			total += min(models.MessageTokens(*m), each)
		}
		return total > tokens
	})
	for m := range messagesOf(blocks, role) {
		m.Text = clip(m.Text, firstTooLarge-1, note)
	}
}

// shortenEarlier clips results, and very long messages, as far as it takes to fit in
// left. The limit goes down by halves of the budget, so it is the same on most turns.
func shortenEarlier(blocks []block, budget, left int) {
	if tokensOf(blocks) <= left {
		return
	}

	limits := clipLimits{result: budget / 2, reply: max(budget/2, minMessageTokens)}
	for {
		limits.message = min(max(limits.result*messagesPerResult, minMessageTokens), limits.reply)
		fits := limits.tokensAfter(blocks) <= left
		atMinimum := limits.result <= max(budget/shortestResultShare, shortestClip)
		if fits || atMinimum {
			break
		}
		limits.result /= 2
	}

	for _, b := range blocks {
		for i := range b.messages {
			limits.apply(&b.messages[i])
		}
	}
}

// dropOldest keeps the latest blocks that fit in left, starting with a user's message.
func dropOldest(blocks []block, left int, partial bool) []block {
	first := len(blocks)
	for ; first > 0; first-- {
		left -= blocks[first-1].tokens()
		if left < 0 {
			break
		}
	}
	if first == 0 && !partial {
		return blocks
	}
	return fromStableStart(fromUser(blocks[first:]))
}

func fromUser(blocks []block) []block {
	for len(blocks) > 0 && !blocks[0].isFromUser() {
		blocks = blocks[1:]
	}
	return blocks
}

// fromStableStart drops up to a quarter more. A history that lost one message on each
// turn would never be found in a provider's cache. So it starts at the roundest binary
// seq in that quarter, which the next turns will choose too.
func fromStableStart(blocks []block) []block {
	last := 0
	spare := tokensOf(blocks) / 4
	for i, b := range blocks {
		if spare < 0 {
			break
		}
		if b.isFromUser() {
			last = i
		}
		spare -= b.tokens()
	}

	if last == 0 || blocks[0].seq == 0 { // a history that an editor supplied has no seq
		return blocks
	}
	start := roundest(blocks[0].seq, blocks[last].seq)
	return blocks[slices.IndexFunc(blocks, func(b block) bool { return b.isFromUser() && b.seq >= start }):]
}

// roundest returns the number from low to high that has the most trailing zero bits.
func roundest(low, high int64) int64 {
	zeros := bits.Len64(uint64((low-1)^high)) - 1
	return high >> zeros << zeros
}
