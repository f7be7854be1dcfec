package demo

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
)

// AgentID is the demo agent's id.
const AgentID = "demo"

const (
	findOrder      = "find_order"
	refundOrder    = "refund_order"
	requestHandoff = "request_handoff"
)

const (
	welcome    = "Welcome to **" + shopName + "**, a made-up shop."
	disclaimer = "I am Turnway's built-in demo, **not a language model**: I answer by searching the shop's help pages and catalogue."
	invitation = "Try “show me backpacks”, “how long does delivery take?”, “where is order A1002?” or “refund order A1001”."
)

// Agent returns the shop's agent, for use with Model. It needs Knowledge mounted.
func Agent(baseURL string) *agent.Agent {
	a := AgentForRealModel(baseURL)
	a.Greeting = welcome + " " + disclaimer + "\n\n" + invitation
	return a
}

// AgentForRealModel is Agent with a greeting that suits a language model.
func AgentForRealModel(baseURL string) *agent.Agent {
	s := newShop(baseURL)
	var rows []map[string]any
	check(json.Unmarshal(jsonx.Must(orders), &rows))
	return &agent.Agent{
		ID:              AgentID,
		Name:            shopName,
		Account:         "default",
		Public:          true,
		UIEngine:        true,
		Instructions:    s.instructions(),
		Greeting:        welcome + " I can help you choose gear, answer questions and look up an order.\n\n" + invitation,
		FallbackMessage: "Sorry, I could not answer that. " + invitation,
		ReviewNotice:    "A refund needs a person's approval, so I have asked the team. I will tell you here as soon as they decide.",
		AllowedURLs:     []string{s.url + "/"},
		Objects:         map[string][]map[string]any{"orders": rows},
		Tools: []tools.Definition{{
			Name:        findOrder,
			Type:        tools.TypeObjectQuery,
			Collection:  "orders",
			Description: "Look up orders. Filter by id, such as A1001.",
		}, {
			Name:        refundOrder,
			Type:        tools.TypeCommand,
			Mode:        "confirm",
			Description: "Refund an order. A person reviews the refund before it is made.",
			Parameters: json.RawMessage(`{"type":"object","properties":{` +
				`"order":{"type":"string","description":"The order's id.","examples":["A1001"]},` +
				`"cents":{"type":"integer","minimum":1,"description":"The amount, at most the order's total."}},` +
				`"required":["order","cents"],"additionalProperties":false}`),
		}},
	}
}

func (s *shop) instructions() string {
	var b strings.Builder
	b.WriteString("You are the assistant of " + shopName + ", a made-up outdoor shop that demonstrates Turnway.\n" +
		"Be brief and friendly. Answer from the knowledge you are given, and say so when it has no answer.\n" +
		"Show one product as a card and several as a carousel, each with its picture and a button to its page. " +
		"End with two or three choices where they help.\n" +
		"To take a message for the team, use a form that asks for a name, an email address and the message.\n" +
		"Look an order up with " + findOrder + " before you say anything about it. The sample orders are A1001 to A1004.\n" +
		"For a refund, look the order up, then call " + refundOrder + " with its total unless the customer wants less. " +
		"Never say that a refund is made before the tool says so.\n" +
		"\nThe catalogue:\n")
	for _, p := range s.products {
		fmt.Fprintf(&b, "- %s (%s), %s. %s Picture: %s Page: %s\n", p.Name, p.Category, p.Price, p.Summary, p.PNG, p.URL)
	}
	return b.String()
}
