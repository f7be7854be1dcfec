package demo

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/uiengine"
)

const (
	openedChat = "(The user has opened the chat. Greet them.)"
	handedBack = "(A person from the team handled the chat"
	sentForm   = "Submitted the form:"

	// longestQuestion is how much of a message the rules read.
	longestQuestion = 2000
	// weakestAnswer is the share of a question that a passage must match.
	weakestAnswer = 0.19
)

// What a message asks for, where that is not a search.
var (
	saysHello    = regexp.MustCompile(`(?i)^\W*(hi|hello|hey|hiya|good (morning|afternoon|evening)|help|menu|start|what can you do)( there)?\W*$`)
	saysThanks   = regexp.MustCompile(`(?i)^\W*((ok|okay|great|perfect|thanks|thank you|cheers|bye|goodbye|a lot|very much|so much)\W*)+$`)
	asksWhatIAm  = regexp.MustCompile(`(?i)\b(who|what) are you\W*$|\bare you (an? )?(real|human|person|ai|bot|robot|llm|language model|chatgpt)\b`)
	wantsPerson  = regexp.MustCompile(`(?i)\b(human|real person|representative|operator|live agent)\b|\b(talk|speak|chat|connect|transfer|get me|want|need)\b.*\b(to|with|a|an) (a |an |the |your )?(person|someone|somebody|agent|manager|staff|team)\b|^\W*(person|agent)\W*$`)
	wantsForm    = regexp.MustCompile(`(?i)\b(form|contact|get in touch|call me|callback|newsletter|sign up|subscribe|feedback|complain\w*|(leave|send)( you)? a message)\b`)
	wantsToShop  = regexp.MustCompile(`(?i)\b(products?|catalog(ue)?|browse|recommend\w*|best ?sellers?|cheap\w*|prices|what (do|have) you (sell|have|got|offer)|show me (everything|something|around|what|cards|a carousel))\b`)
	priceLimit   = regexp.MustCompile(`(?i)\b(?:under|below|less than|up to|cheaper than) \$? ?(\d{1,6})\b(?: dollars)?`)
	shoppingTalk = regexp.MustCompile(`(?i)\b(show|sell|buy|need|want|looking|look|find|got|some|something|anything|good|best|recommend|like|new|more|see|price|get|help)\b`)
	emailAddress = regexp.MustCompile(`\S+@\S+\.\w+`)
	submitter    = regexp.MustCompile(`(?mi)\bname: *(\pL[\pL'-]{0,40})`)
)

// A conversation reads a request.
type conversation struct{ *model.Request }

func (c conversation) tool(name string) (model.Tool, bool) {
	if i := slices.IndexFunc(c.Tools, func(t model.Tool) bool { return t.Name == name }); i >= 0 {
		return c.Tools[i], true
	}
	return model.Tool{}, false
}

func (c conversation) offers(name string) bool {
	_, ok := c.tool(name)
	return ok
}

// question returns the user's last message, and what the agent said before it.
// The server's note of a hand-back is not the user's.
func (c conversation) question() (asked, before string) {
	found := false
	for _, m := range slices.Backward(c.Messages) {
		if m.Role == model.RoleUser && !found && !strings.HasPrefix(m.Text, handedBack) {
			asked = strings.ToValidUTF8(m.Text[:min(len(m.Text), longestQuestion)], "")
			found = true
		} else if m.Role == model.RoleAssistant && found {
			return strings.TrimSpace(asked), m.Text
		}
	}
	return strings.TrimSpace(asked), ""
}

func (p *provider) answer(ctx context.Context, c conversation) answer {
	if t, ok := c.tool(c.ForceTool); ok {
		return call(t.Name, exampleArguments(t.Parameters))
	}
	if result, ok := c.newResult(); ok {
		return p.answerResult(c, result)
	}
	asked, before := c.question()
	switch {
	case asked == "" && len(c.Messages) > 0 && len(c.Messages[len(c.Messages)-1].Images) > 0:
		return say(text("I cannot see pictures. %s", disclaimer), menu)
	case asked == "" || asked == openedChat || saysHello.MatchString(asked):
		return say(text("%s %s", welcome, disclaimer), menu)
	case strings.HasPrefix(asked, sentForm), emailAddress.MatchString(asked) && strings.Contains(before, formInvitation):
		return thankForForm(asked)
	case saysThanks.MatchString(asked):
		return say(text("You are welcome. Is there anything else?"), menu)
	case asksWhatIAm.MatchString(asked):
		return say(text("%s", disclaimer), menu)
	case wantsPerson.MatchString(asked) && c.offers(requestHandoff):
		return call(requestHandoff, map[string]string{"reason": "The customer asked for a person."})
	case wantsPerson.MatchString(asked):
		return say(text("I cannot bring a person into this chat. %s", formInvitation), contactForm)
	}
	if a, ok := answerAboutOrder(c); ok {
		return a
	}
	if wantsForm.MatchString(asked) {
		return say(text("%s", formInvitation), contactForm)
	}
	return p.search(ctx, c, asked)
}

const formInvitation = "Leave your details for the team."

func thankForForm(submission string) answer {
	thanks := "Thank you"
	if name := submitter.FindStringSubmatch(submission); name != nil {
		thanks += ", " + name[1]
	}
	return say(text("%s. Your message is saved in this chat, where the team can read it. As the shop is made up, no email will follow.", thanks),
		choice(browseButton, trackButton))
}

// search answers with the best help passage, or the products that match best.
func (p *provider) search(ctx context.Context, c conversation, asked string) answer {
	query := knowledge.Query{AgentID: AgentID, Text: shoppingTalk.ReplaceAllString(priceLimit.ReplaceAllString(asked, ""), ""), Limit: 12}
	found, _ := p.index.Search(ctx, query) // with no database it cannot fail
	limit := priceLimit.FindStringSubmatch(asked)
	var matches []product
	var best float64 // of a product
	for _, f := range found {
		i := slices.IndexFunc(p.products, func(p product) bool { return p.URL == f.URL })
		if i >= 0 && f.Score >= 0.6*best && (f.Score >= weakestAnswer || p.products[i].isNamedIn(asked)) {
			matches = append(matches, p.products[i])
			best = max(best, f.Score)
		}
	}
	// A near tie goes to the product: "boots" asks for boots, not for their sizes.
	if len(found) > 0 && found[0].Library == knowledge.LibraryFAQs && found[0].Score >= weakestAnswer && best < 0.85*found[0].Score && limit == nil {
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
		help := messageButton
		if c.offers(requestHandoff) {
			help = personButton
		}
		return say(text("I found nothing about that in the shop's help pages or catalogue. I am a search demo, not a language model, so those are all I know."),
			choice(browseButton, returnsButton, help))
	}
	var list []uiengine.Card
	for _, match := range matches {
		list = append(list, match.card())
	}
	return say(text("%s", intro), cards(list...), choice(sayButton("Shipping costs", "How much does shipping cost?"), returnsButton))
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
		if _, question, ok := strings.Cut(f.Title, " › "); ok && f.Score >= weakestAnswer && len(related) < 2 {
			related = append(related, sayButton(question, question))
		}
	}
	return say(text("%s\n\nMore in [%s](%s).", found[0].Text, page, found[0].URL), choice(append(related, browseButton)...))
}
