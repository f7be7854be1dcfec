package demo

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/gateway/model"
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
	{"A1001", "Ridge Daypack", 7900, "delivered", "It was left with a neighbour on Tuesday."},
	{"A1002", "Hollow Tent", 24900, "shipped", "It should arrive in two working days."},
	{"A1003", "Ember Lantern", 4500, "being packed", "It leaves the warehouse tomorrow."},
	{"A1004", "Scree Boots", 16900, statusRefunded, "They came back unworn last week."},
}

var (
	orderID     = regexp.MustCompile(`(?i)\b(?:order|refund)(?: number| no\.?| id| is)*[ :#]*([a-z]{1,3}-?\d{1,10}|\d{3,10})\b|\b([a-z]-?\d{4})\b`)
	namesRefund = regexp.MustCompile(`(?i)\brefund\b|\bmoney back\b`)
	asksPolicy  = regexp.MustCompile(`(?i)\b(how long|how do|when|policy|status|don'?t|do not|no refund|late|lost|cancel|change)\b`)
	asksWhere   = regexp.MustCompile(`(?i)\b(where('s| is| are)|track\w*|status of|check|find|look up)\b.*\b(orders?|parcel|package)\b|\border status\b|^\W*(my )?orders?\W*$`)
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
	return namesRefund.MatchString(asked) && !asksPolicy.MatchString(asked) || justAnID && strings.Contains(before, whichToRefund)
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
		return say(text("I cannot look up orders in this chat."), choice(returnsButton, messageButton)), id != "" || !refund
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

// A result is a tool's answer, with the call that it answers.
type result struct {
	call   model.Call
	Status string          `json:"status"`
	Output json.RawMessage `json:"output"`
}

type refund struct {
	Order string `json:"order"`
	Cents int    `json:"cents"`
}

func (c conversation) results() (results []result) {
	calls := map[string]model.Call{}
	for _, m := range c.Messages {
		for _, call := range m.Calls {
			calls[call.ID] = call
		}
		if m.Role == model.RoleTool {
			r := result{call: calls[m.CallID], Status: tools.StatusError}
			if start := strings.IndexByte(m.Text, '{'); start >= 0 {
				_ = json.NewDecoder(strings.NewReader(m.Text[start:])).Decode(&r) // what cannot be read is an error
			}
			results = append(results, r)
		}
	}
	return results
}

// newResult returns a result that the agent has yet to speak of. What the user
// wrote during a review may follow a refund's.
func (c conversation) newResult() (result, bool) {
	for i, m := range slices.Backward(c.Messages) {
		if m.Role == model.RoleAssistant {
			break
		}
		if m.Role == model.RoleTool {
			results := c.results()
			r := results[len(results)-1]
			return r, i == len(c.Messages)-1 || r.call.Name == refundOrder && r.Status != tools.StatusCancelled
		}
	}
	return result{}, false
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
	tools.StatusUnknown:   "The refund of %s for order %s was sent, but I cannot tell whether it went through. The team will need to check.",
	tools.StatusError:     "The refund of %s for order %s failed, so nothing was paid.",
}

func (p *provider) answerResult(c conversation, r result) answer {
	switch outcome := refundOutcomes[r.Status]; {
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
	if slices.ContainsFunc(c.results(), func(r result) bool { return r.Status == tools.StatusOK && r.refund().Order == o.ID }) {
		o.Status = statusRefunded
		o.Note = "The refund was approved in this chat."
	}
	refundable := o.Status != statusRefunded && c.offers(refundOrder)
	switch {
	case !c.wantsRefund():
		return p.describeOrder(o, refundable)
	case refundable:
		return call(refundOrder, refund{o.ID, o.Cents})
	case o.Status == statusRefunded:
		return say(text("Order %s has already been refunded.", o.ID), menu)
	}
	return say(text("I found order %s, but I cannot make refunds in this chat.", o.ID), choice(returnsButton, messageButton))
}

func (p *provider) describeOrder(o order, refundable bool) answer {
	card := uiengine.Card{Title: "Order " + o.ID, Description: &uiengine.Description{Text: o.Product + ", " + dollars(o.Cents) + " in all."}}
	if i := slices.IndexFunc(p.products, func(p product) bool { return p.Name == o.Product }); i >= 0 {
		card.ImageURL = p.products[i].PNG
	}
	next := choice(returnsButton, browseButton)
	if refundable {
		next = choice(sayButton("Refund this order", "Refund order "+o.ID), returnsButton)
	}
	return say(text("The status of order %s is **%s**. %s", o.ID, o.Status, o.Note), cards(card), next)
}
