package rest

import (
	"net/http"

	"github.com/turnway/turnway/gateway/channel"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/uiengine"
)

// renderTurn shows what a channel would be sent for a turn, and sends nothing.
func (a *API) renderTurn(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	agent, err := a.agentOf(r, caller, access.Viewer)
	if err != nil {
		return err
	}

	data, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return err
	}

	var body struct {
		Channel string              `json:"channel"`
		Turn    *uiengine.TurnProps `json:"turn"`
	}
	if err := strictjson.DecodeKnown(data, &body); err != nil { // a person's turn has more members
		return err
	}

	target, known := a.targetOf(agent.ID, body.Channel)
	switch {
	case !known:
		return fault.At("channel", "must be whatsapp or sms, or the origin of one of the agent's channels")
	case body.Turn == nil:
		return fault.At("turn", "is required: give the turn of an agent_message, or a turn's last snapshot")
	}
	return reply(w, http.StatusOK, renderedTurn{Channel: target.Origin, Reply: target.Render(*body.Turn)})
}

type renderedTurn struct {
	Channel string `json:"channel"`
	channel.Reply
}

// targetOf prefers the agent's own channel, whose settings may change what is sent.
func (a *API) targetOf(agentID, origin string) (render.Target, bool) {
	for _, c := range a.Channels {
		if c.Agent == agentID && c.Target.Origin == origin {
			return c.Target, true
		}
	}
	target, ok := a.Previews[origin]
	return target, ok
}
