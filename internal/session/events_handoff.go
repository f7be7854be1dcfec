package session

import "encoding/json"

// HandoffRequested asks for a person. The bot goes on until one takes over.
type HandoffRequested struct {
	Reason string `json:"reason,omitempty"`
	To     string `json:"to,omitempty"`
}

// Takeover gives the chat to a person.
type Takeover struct {
	By string `json:"by,omitempty"`
}

// Handback returns the chat to the bot.
type Handback struct {
	By string `json:"by,omitempty"`
}

// HumanMessage is a person's reply, with the turn that clients show for it.
type HumanMessage struct {
	Text string          `json:"text"`
	MID  string          `json:"mid"`
	By   string          `json:"by,omitempty"`
	Turn json.RawMessage `json:"turn"`
}
