package demo

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/uiengine"
)

// minScore is the share of a question that a passage must match.
const minScore = 0.19

var (
	wantsToShop = regexp.MustCompile(`(?i)\b(products?|catalog(ue)?|browse|recommend\w*|best ?sellers?|cheap\w*|prices` +
		`|what (do|have) you (sell|have|got|offer)|show me (everything|something|around|what|cards|a carousel))\b`)
	priceLimit = regexp.MustCompile(`(?i)\b(?:under|below|less than|up to|cheaper than) \$? ?(\d{1,6})\b(?: dollars)?`)
	// stopWords say nothing of what is wanted.
	stopWords = regexp.MustCompile(`(?i)\b(show|sell|buy|need|want|looking|look|find|got|some|something|anything` +
		`|good|best|recommend|like|new|more|see|price|get|help)\b`)
)

// search answers with the best help passage, or the products that match best.
func (p *provider) search(ctx context.Context, c conversation, asked string) answer {
	terms := stopWords.ReplaceAllString(priceLimit.ReplaceAllString(asked, ""), "")
	query := knowledge.Query{AgentID: AgentID, Text: terms, Limit: 12}
	found, _ := p.index.Search(ctx, query) // with no database it cannot fail
	matches, productScore := p.matchProducts(found, asked)
	limit := priceLimit.FindStringSubmatch(asked)
	if limit == nil && helpRanksFirst(found, productScore) {
		return helpAnswer(found)
	}

	intro := "Here is what I found in the catalogue."
	if len(matches) == 0 && (limit != nil || wantsToShop.MatchString(asked)) {
		matches = slices.Clone(p.products)
		intro = "Here is what we have."
	}
	if limit != nil {
		most, _ := strconv.Atoi(limit[1]) // at most six digits
		matches = slices.DeleteFunc(matches, func(p product) bool { return p.Cents > most*100 })
		if len(matches) == 0 {
			return say(text("I found nothing like that for %s or less.", dollars(most*100)), choice(browseButton))
		}
	}
	if len(matches) == 0 {
		return nothingFound(c)
	}

	var list []uiengine.Card
	for _, match := range matches {
		list = append(list, match.card())
	}
	shippingButton := sayButton("Shipping costs", "How much does shipping cost?")
	return say(text("%s", intro), cards(list...), choice(shippingButton, returnsButton))
}

// matchProducts returns the products among the passages found, and the best score of any of them.
func (p *provider) matchProducts(found []knowledge.Passage, asked string) (matches []product, best float64) {
	for _, f := range found {
		i := slices.IndexFunc(p.products, func(p product) bool { return p.URL == f.URL })
		if i < 0 {
			continue
		}
		nearBest := f.Score >= 0.6*best
		relevant := f.Score >= minScore || p.products[i].isNamedIn(asked)
		if nearBest && relevant {
			matches = append(matches, p.products[i])
			best = max(best, f.Score)
		}
	}
	return matches, best
}

// helpRanksFirst reports whether a help passage is the best answer. A near tie goes
// to the product: "boots" asks for boots, not for their sizes.
func helpRanksFirst(found []knowledge.Passage, productScore float64) bool {
	if len(found) == 0 {
		return false
	}
	first := found[0]
	return first.Library == knowledge.LibraryFAQs && first.Score >= minScore && productScore < 0.85*first.Score
}

func nothingFound(c conversation) answer {
	const apology = "I found nothing about that in the shop's help pages or catalogue. " +
		"I am a search demo, not a language model, so those are all I know."
	help := messageButton
	if c.offers(requestHandoff) {
		help = personButton
	}
	return say(text(apology), choice(browseButton, returnsButton, help))
}

// isNamedIn looks for what kind of thing p is, which is its first keyword.
func (p product) isNamedIn(message string) bool {
	kind, _, _ := strings.Cut(p.Keywords, ",")
	return strings.Contains(" "+strings.ToLower(message), " "+kind)
}

// helpAnswer quotes the best passage, and offers the next ones' questions.
func helpAnswer(found []knowledge.Passage) answer {
	page, _, _ := strings.Cut(found[0].Title, " › ")
	var related []uiengine.Button
	for _, f := range found[1:] {
		if _, question, ok := strings.Cut(f.Title, " › "); ok && f.Score >= minScore && len(related) < 2 {
			related = append(related, sayButton(question, question))
		}
	}
	return say(text("%s\n\nMore in [%s](%s).", found[0].Text, page, found[0].URL), choice(append(related, browseButton)...))
}
