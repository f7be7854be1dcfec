package demo

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/uiengine"
)

type order struct {
	ID      string `json:"id"`
	Product string `json:"product"`
	Cents   int    `json:"cents"`
	Status  string `json:"status"`
	Note    string `json:"note"`
}

const statusRefunded = "refunded"

var orders = []order{
	{ID: "A1001", Product: "Ridge Daypack", Cents: 7900, Status: "delivered", Note: "It was left with a neighbour on Tuesday."},
	{ID: "A1002", Product: "Hollow Tent", Cents: 24900, Status: "shipped", Note: "It should arrive in two working days."},
	{ID: "A1003", Product: "Ember Lantern", Cents: 4500, Status: "being packed", Note: "It leaves the warehouse tomorrow."},
	{ID: "A1004", Product: "Scree Boots", Cents: 16900, Status: statusRefunded, Note: "They came back unworn last week."},
}

var (
	orderID = regexp.MustCompile(`(?i)\b(?:order|refund)(?: number| no\.?| id| is)*[ :#]*([a-z]{1,3}-?\d{1,10}|\d{3,10})\b` +
		`|\b([a-z]-?\d{4})\b`)
	namesRefund = regexp.MustCompile(`(?i)\brefund\b|\bmoney back\b`)
	asksPolicy  = regexp.MustCompile(`(?i)\b(how long|how do|when|policy|status|don'?t|do not|no refund|late|lost|cancel|change)\b`)
	asksWhere   = regexp.MustCompile(`(?i)\b(where('s| is| are)|track\w*|status of|check|find|look up)\b.*\b(orders?|parcel|package)\b` +
		`|\border status\b|^\W*(my )?orders?\W*$`)
)

const whichToRefund = "Which order should I refund?"

func orderIn(message string) string {
	match := orderID.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return strings.ToUpper(strings.ReplaceAll(match[1]+match[2], "-", ""))
}

func (c conversation) wantsRefund() bool {
	asked, before := c.question()
	justAnID := len(strings.Fields(asked)) <= 2 && orderIn(asked) != ""
	asksForOne := namesRefund.MatchString(asked) && !asksPolicy.MatchString(asked)
	answersWhich := justAnID && strings.Contains(before, whichToRefund)
	return asksForOne || answersWhich
}

// answerAboutOrder looks up the order that the user means, or asks which.
func answerAboutOrder(c conversation) (answer, bool) {
	asked, _ := c.question()
	id := orderIn(asked)
	refund := c.wantsRefund()
	if id == "" && !refund && !asksWhere.MatchString(asked) {
		return answer{}, false
	}
	if !c.offers(findOrder) {
		aboutAnOrder := id != "" || !refund
		return say(text("I cannot look up orders in this chat."), choice(returnsButton, messageButton)), aboutAnOrder
	}

	if id == "" && refund { // "refund it"
		for _, r := range c.results() {
			if found := r.orders(); len(found) == 1 {
				id = found[0].ID
			}
		}
	}
	switch {
	case id != "":
		return call(findOrder, map[string]any{"filter": map[string]string{"id": id}, "limit": 1}), true
	case refund:
		return say(text("%s Give me its number, or pick a sample.", whichToRefund), sampleOrders("Refund order %s")), true
	}
	return say(text("Which order is it? Give me its number, or pick a sample."), sampleOrders("Where is order %s?")), true
}

func sampleOrders(message string) uiengine.Item {
	var buttons []uiengine.Button
	for _, o := range orders[:3] {
		buttons = append(buttons, sayButton(o.ID, fmt.Sprintf(message, o.ID)))
	}
	return choice(buttons...)
}

type refund struct {
	Order string `json:"order"`
	Cents int    `json:"cents"`
}

func (r result) orders() []order {
	var output struct{ Rows []order }
	if r.call.Name != findOrder || r.Status != tools.StatusOK || json.Unmarshal(r.Output, &output) != nil {
		return nil
	}
	return output.Rows
}

func (r result) refund() (asked refund) {
	if r.call.Name == refundOrder {
		_ = json.Unmarshal([]byte(r.call.Arguments), &asked) // a request's arguments are valid
	}
	return asked
}

var refundOutcomes = map[string]string{
	tools.StatusOK:        "Good news: the refund of **%s** for order %s is approved. It reaches your card in 3 to 5 working days.",
	tools.StatusRejected:  "I am sorry: the refund of %s for order %s was not approved.",
	tools.StatusSkipped:   "The refund of %s for order %s was skipped, so nothing was paid.",
	tools.StatusCancelled: "The refund of %s for order %s was cancelled, so nothing was paid.",
	tools.StatusUnknown: "The refund of %s for order %s was sent, but I cannot tell whether it went through. " +
		"The team will need to check.",
	tools.StatusError: "The refund of %s for order %s failed, so nothing was paid.",
}

func (p *provider) answerResult(c conversation, r result) answer {
	outcome := refundOutcomes[r.Status]
	switch {
	case r.call.Name == refundOrder && outcome != "":
		return say(text(outcome, dollars(r.refund().Cents), r.refund().Order), menu)
	case r.Status != tools.StatusOK:
		return say(text("Sorry, that did not work. Please try again."), menu)
	case r.call.Name == requestHandoff:
		return say(text("I have asked the team to join this chat. A person will reply here."))
	case r.call.Name != findOrder:
		return say(text("That is done."), menu)
	case len(r.orders()) == 0:
		return say(text("I found no order with that number. These sample orders exist:"), sampleOrders("Where is order %s?"))
	}

	o := r.orders()[0]
	refundsIt := func(r result) bool { return r.Status == tools.StatusOK && r.refund().Order == o.ID }
	if slices.ContainsFunc(c.results(), refundsIt) {
		o.Status = statusRefunded
		o.Note = "The refund was approved in this chat."
	}
	refundable := o.Status != statusRefunded && c.offers(refundOrder)
	switch {
	case !c.wantsRefund():
		return p.describeOrder(o, refundable)
	case refundable:
		return call(refundOrder, refund{Order: o.ID, Cents: o.Cents})
	case o.Status == statusRefunded:
		return say(text("Order %s has already been refunded.", o.ID), menu)
	}
	return say(text("I found order %s, but I cannot make refunds in this chat.", o.ID), choice(returnsButton, messageButton))
}

func (p *provider) describeOrder(o order, refundable bool) answer {
	card := uiengine.Card{
		Title:       "Order " + o.ID,
		Description: &uiengine.Description{Text: o.Product + ", " + dollars(o.Cents) + " in all."},
	}
	if i := slices.IndexFunc(p.products, func(p product) bool { return p.Name == o.Product }); i >= 0 {
		card.ImageURL = p.products[i].PNG
	}
	next := choice(returnsButton, browseButton)
	if refundable {
		next = choice(sayButton("Refund this order", "Refund order "+o.ID), returnsButton)
	}
	return say(text("The status of order %s is **%s**. %s", o.ID, o.Status, o.Note), cards(card), next)
}
