package api

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const sessionsWords = "Refund my order"

// A trial puts one row of accessTable to one caller, against an agent with the
// marking "billing" and a session of it that waits for a review.
type trial struct {
	*site
	public bool
	// owner is the token of the session's owner, and token the caller's.
	owner, token string
	row          row

	serial                     int
	agentID, sessionID, callID string
}

func (tr *trial) newID() string {
	tr.serial++
	return fmt.Sprintf("a%04d", tr.serial)
}

// reset makes a new agent and session.
func (tr *trial) reset() {
	tr.agentID = tr.newID()
	definition := tr.agent(tr.agentID, object{"public": tr.public, "markings": []string{"billing"}})
	definition["tools"] = []object{
		{"name": "refund", "type": "action", "url": tr.backend + "/refund"},
		{"name": "mail", "type": "user_connectors", "url": tr.backend + "/mail"},
	}
	tr.call(201, ana, "POST /agents", definition)
	m := tr.say(visitor, ask(sessionsWords, toAgent(tr.agentID), object{"token": tr.owner})).Metadata()
	tr.sessionID = m.Text("sessionId")
	tr.callID = m.Text("pendingReviews.0.callId")
}

// fingerprint changes with the agent or the session.
func (tr *trial) fingerprint() gt.JSON {
	agent := tr.node.API(tr.t, ana, "GET /agents/"+tr.agentID, nil)
	session := tr.node.API(tr.t, ana, "GET /"+tr.agentID+"/sessions/"+tr.sessionID, nil)
	return agent.Body + session.Body
}

// named is the id by which the caller names the session.
func (tr *trial) named(token string) string {
	if strings.HasPrefix(token, "eyJ") {
		return chat
	}
	return tr.sessionID
}

func (tr *trial) send(body any, replacements ...string) gt.Response {
	replacements = append(replacements,
		"{agentRid}", tr.agentID,
		"{sessionId}", tr.sessionID,
		"{callId}", tr.callID,
		"{tool}", "mail",
		"{id}", "wa",
	)
	route := strings.NewReplacer(replacements...).Replace(tr.row.operation())
	header := bearer(tr.token)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json")
	if route == "POST /mcp" {
		header.Add("Accept", "text/event-stream")
	}
	r := tr.fetch(header, route, body)
	wantIn(tr.t, r.Body, "!"+visitorSecret, "!a-long-token")
	return r
}

// outcomeOf gives a cell of accessTable.
func outcomeOf(status int, shown bool) string {
	switch {
	case status >= 300:
		return strconv.Itoa(status)
	case shown:
		return "ok"
	}
	return "none"
}

func frameOutcome(frame gt.JSON, shown bool) string {
	if frame.Type() == "error" {
		return outcomeOf(fault.Code(frame.Text("error.code")).HTTPStatus(), false)
	}
	return outcomeOf(http.StatusOK, shown)
}

func (tr *trial) sendOutcome(body any, replacements ...string) string {
	return outcomeOf(tr.send(body, replacements...).Status, true)
}

func (tr *trial) request() string      { return tr.sendOutcome(tr.row.body) }
func (tr *trial) createAgent() string  { return tr.sendOutcome(object{"id": tr.newID()}) }
func (tr *trial) togglePublic() string { return tr.sendOutcome(object{"public": !tr.public}) }

func (tr *trial) list() string {
	r := tr.send(nil)
	return outcomeOf(r.Status, strings.Contains(string(r.Body), `"`+tr.agentID+`"`))
}

func (tr *trial) revoke() string {
	return tr.sendOutcome(nil, "{id}", tr.call(201, root, "POST /keys", object{"user": "cy"}).Text("id"))
}

func (tr *trial) deleteDocument() string {
	document := tr.call(201, ana, "POST /agents/"+tr.agentID+"/knowledge", object{"name": "a.md", "content": "Text."})
	return tr.sendOutcome(nil, "{documentId}", document.Text("id"))
}

func (tr *trial) decision() object { return object{"callId": tr.callID, "decision": "reject"} }

func (tr *trial) postDecision() string {
	return tr.sendOutcome(object{"type": "review_decision", "data": tr.decision()})
}

func (tr *trial) stream() string {
	events := tr.listen(bearer(tr.token), "/"+tr.agentID+"/sessions/"+tr.sessionID+"/events")
	defer events.Body.Close()
	return outcomeOf(events.StatusCode, events.StatusCode == http.StatusOK && events.next().data.Type() == "session_created")
}

func (tr *trial) exchange(members object) string {
	x := tr.site.interact(visitor, with(object{"agentId": tr.agentID, "convoId": tr.named(tr.token), "token": tr.token}, members))
	return frameOutcome(x.Frames[0], strings.Contains(joined(x.Frames), sessionsWords))
}

func (tr *trial) interact() string { return tr.exchange(tr.row.body.(object)) }

func (tr *trial) decideOnInteract() string {
	return tr.exchange(object{"reviewDecision": tr.decision()})
}

func (tr *trial) subscribe(session string) (*gt.Socket, gt.JSON) {
	socket := tr.open("/watch", nil, subscription(tr.agentID, session, object{"token": tr.token}))
	first, _ := socket.Next()
	return socket, first
}

func (tr *trial) watchSession() string {
	socket, first := tr.subscribe(tr.named(tr.token))
	return frameOutcome(first, first.Type() == "subscribed" && socket.Until("user_message").Text("event.data.text") == sessionsWords)
}

// watchAgent changes the session, and then one of the caller's own, which they must hear of.
func (tr *trial) watchAgent() string {
	socket, first := tr.subscribe("")
	if first.Type() == "subscribed" {
		tr.call(200, ana, "POST /"+tr.agentID+"/sessions/"+tr.sessionID+"/reply", object{"text": "Soon."})
		tr.say(tr.token, ask("Hi", toAgent(tr.agentID), inChat(tr.newID())))
		socket.Until("agent_message")
		socket.Send(object{"type": "ping"})
		socket.Until("pong")
	}
	return frameOutcome(first, strings.Contains(joined(socket.Frames), tr.sessionID))
}

func (tr *trial) uploadAs(method, token string) gt.Response {
	header := bearer(token)
	header.Set("Turnway-Convo-Id", tr.named(token))
	return tr.fetch(header, method+" /uploads?name=a.txt&agentId="+tr.agentID, gt.JSON("Some text."))
}

func (tr *trial) upload() string {
	method, _, _ := strings.Cut(tr.row.route, " ")
	return outcomeOf(tr.uploadAs(method, tr.token).Status, true)
}

func (tr *trial) download() string {
	path := strings.TrimPrefix(tr.uploadAs(http.MethodPost, tr.owner).Body.Text("url"), tr.node.URL)
	r := tr.fetch(bearer(tr.token), "GET "+path, nil)
	return outcomeOf(r.Status, r.Body == "Some text.")
}
