package rest

import (
	"net/http"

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

	switch {
	case !render.Known(body.Channel):
		return fault.At("channel", "must be whatsapp or sms")
	case body.Turn == nil:
		return fault.At("turn", "is required: give the turn of an agent_message, or a turn's last snapshot")
	}

	target := render.Target{Channel: body.Channel}
	for _, c := range a.Channels {
		if c.Agent == agent.ID && c.Target().Channel == body.Channel {
			target = c.Target()
			break
		}
	}
	return reply(w, http.StatusOK, target.Render(body.Turn.Messages))
}
