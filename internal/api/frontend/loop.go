package frontend

import (
	"context"
	"net/http"
	"net/url"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/turn/remoterun"
	"github.com/turnway/turnway/stream"
)

// A sendingTurn is the turn whose remote run a request says that it is. It is zero for any other request.
type sendingTurn struct {
	sessionID string
	turnID    string
}

func senderOf(r *http.Request) sendingTurn {
	sessionID, _ := url.PathUnescape(r.Header.Get(remoterun.SessionHeader)) // a run's is well formed
	return sendingTurn{sessionID: sessionID, turnID: r.Header.Get(remoterun.TurnHeader)}
}

// refuseLoop fails if the request comes from a turn of the agent that it asks, as each turn would then start another.
func (c *Conn) refuseLoop(ctx context.Context, asked stream.Key) error {
	if c.sender.turnID == "" {
		return nil
	}
	sending, err := c.turns.Sessions.Load(ctx, stream.Key{Account: asked.Account, Agent: asked.Agent, Session: c.sender.sessionID})
	if err != nil || sending.Turn.ID != c.sender.turnID {
		return err
	}
	return fault.New(fault.InvalidRequest, "remote.url points back at this agent; set it to the agent's own server")
}
