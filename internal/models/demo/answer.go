package demo

import (
	"context"
	"regexp"
	"strings"
)

const (
	openedChat = "(The user has opened the chat. Greet them.)"
	handedBack = "(A person from the team handled the chat"
	sentForm   = "Submitted the form:"

	// maxQuestionBytes is how much of a message the rules read.
	maxQuestionBytes = 2000
)

// What a message asks for, where that is not a search.
var (
	saysHello = regexp.MustCompile(
		`(?i)^\W*(hi|hello|hey|hiya|good (morning|afternoon|evening)|help|menu|start|what can you do)( there)?\W*$`)
	saysThanks = regexp.MustCompile(
		`(?i)^\W*((ok|okay|great|perfect|thanks|thank you|cheers|bye|goodbye|a lot|very much|so much)\W*)+$`)
	asksWhatIAm = regexp.MustCompile(`(?i)\b(who|what) are you\W*$` +
		`|\bare you (an? )?(real|human|person|ai|bot|robot|llm|language model|chatgpt)\b`)
	wantsPerson = regexp.MustCompile(`(?i)\b(human|real person|representative|operator|live agent)\b` +
		`|\b(talk|speak|chat|connect|transfer|get me|want|need)\b.*\b(to|with|a|an) (a |an |the |your )?` +
		`(person|someone|somebody|agent|manager|staff|team)\b` +
		`|^\W*(person|agent)\W*$`)
	wantsForm = regexp.MustCompile(`(?i)\b(form|contact|get in touch|call me|callback|newsletter|sign up|subscribe` +
		`|feedback|complain\w*|(leave|send)( you)? a message)\b`)

	emailAddress = regexp.MustCompile(`\S+@\S+\.\w+`)
	submitter    = regexp.MustCompile(`(?mi)\bname: *(\pL[\pL'-]{0,40})`)
)

func (p *provider) answer(ctx context.Context, c conversation) answer {
	if t, ok := c.tool(c.ForceTool); ok {
		return call(t.Name, exampleArguments(t.Parameters))
	}
	if result, ok := c.newResult(); ok {
		return p.answerResult(c, result)
	}

	asked, before := c.question()
	sentImage := len(c.Messages) > 0 && len(c.Messages[len(c.Messages)-1].Images) > 0
	answersFormInText := emailAddress.MatchString(asked) && strings.Contains(before, formInvitation)
	switch {
	case asked == "" && sentImage:
		return say(text("I cannot see pictures. %s", disclaimer), menu)
	case asked == "" || asked == openedChat || saysHello.MatchString(asked):
		return say(text("%s %s", welcome, disclaimer), menu)
	case strings.HasPrefix(asked, sentForm) || answersFormInText:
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
	const saved = "%s. Your message is saved in this chat, where the team can read it. " +
		"As the shop is made up, no email will follow."
	return say(text(saved, thanks), choice(browseButton, trackButton))
}
