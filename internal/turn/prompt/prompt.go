// Package prompt builds what a model is told: its instructions, and a session's
// history in a form that every provider accepts.
//
// Providers cache the start of a request, so what is stable comes first and stays
// byte for byte. What changes with each turn goes with the newest message.
package prompt

import (
	"math"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
)

// unlimited is a number of tokens that no text reaches, and that can still be multiplied.
const unlimited = math.MaxInt32 / 8

// A Prompt holds all that a request is made from.
type Prompt struct {
	System  System
	Context Context
	History History
	// Closing follows the history.
	Closing []model.Message

	// These go into the request as they are.
	Tools     []model.Tool
	ForceTool string
	NoCalls   bool
	UITypes   []string
}

// Request returns a request of about limit tokens at most, as far as the instructions
// and tools allow. With a limit of 0, only the history's own budget applies.
func (p Prompt) Request(limit int) *model.Request {
	if limit == 0 {
		limit = unlimited
	}
	d := p.History.dialogue()
	request := &model.Request{
		System:    p.System.text(limit / 8),
		Messages:  p.Closing,
		Tools:     p.Tools,
		ForceTool: p.ForceTool,
		NoCalls:   p.NoCalls,
		UITypes:   p.UITypes,
	}
	request.Context = p.Context.text((limit-models.RequestTokens(request))/2, d.omitted)
	d.fit(p.History.Tokens, limit-models.RequestTokens(request), p.History.Partial)
	request.Messages = append(d.messages(), p.Closing...)
	return request
}
