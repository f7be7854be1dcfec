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

// An accessCheck tries one row of accessTable as one caller, against an agent with
// the marking "billing" and a session of it that waits for a review.
type accessCheck struct {
	*site
	public bool
	owner  string // the token of the session's owner
	token  string // the caller's token
	row    row

	serial    int
	agentID   string
	sessionID string
	callID    string
}

func (ac *accessCheck) newID() string {
	ac.serial++
	return fmt.Sprintf("a%04d", ac.serial)
}

// reset makes a new agent and session.
func (ac *accessCheck) reset() {
	ac.agentID = ac.newID()
	definition := ac.agent(ac.agentID, object{"public": ac.public, "markings": []string{"billing"}})
	definition["tools"] = []object{
		{"name": "refund", "type": "action", "url": ac.backend + "/refund"},
		{"name": "mail", "type": "user_connectors", "url": ac.backend + "/mail"},
	}
	ac.call(201, ana, "POST /agents", definition)
	m := ac.say(visitor, ask(sessionsWords, toAgent(ac.agentID), object{"token": ac.owner})).Metadata()
	ac.sessionID = m.Text("sessionId")
	ac.callID = m.Text("pendingReviews.0.callId")
}

// fingerprint changes with the agent or the session.
func (ac *accessCheck) fingerprint() gt.JSON {
	agent := ac.node.API(ac.t, ana, "GET /agents/"+ac.agentID, nil)
	session := ac.node.API(ac.t, ana, "GET /"+ac.agentID+"/sessions/"+ac.sessionID, nil)
	return agent.Body + session.Body
}

// named is the id by which the caller names the session.
func (ac *accessCheck) named(token string) string {
	if strings.HasPrefix(token, "eyJ") {
		return chat
	}
	return ac.sessionID
}

func (ac *accessCheck) send(body any, replacements ...string) gt.Response {
	replacements = append(replacements,
		"{agentRid}", ac.agentID,
		"{agentId}", ac.agentID,
		"{model}", ac.agentID,
		"{convoId}", ac.named(ac.token),
		"{sessionId}", ac.sessionID,
		"{callId}", ac.callID,
		"{tool}", "mail",
		"{id}", "wa",
	)
	route := strings.NewReplacer(replacements...).Replace(ac.row.operation())
	header := bearer(ac.token)
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json")
	if route == "POST /mcp" {
		header.Add("Accept", "text/event-stream")
	}
	r := ac.fetch(header, route, body)
	wantIn(ac.t, r.Body, "!"+visitorSecret, "!a-long-token")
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

func (ac *accessCheck) sendOutcome(body any, replacements ...string) string {
	return outcomeOf(ac.send(body, replacements...).Status, true)
}

func (ac *accessCheck) request() string      { return ac.sendOutcome(ac.row.body) }
func (ac *accessCheck) createAgent() string  { return ac.sendOutcome(object{"id": ac.newID()}) }
func (ac *accessCheck) togglePublic() string { return ac.sendOutcome(object{"public": !ac.public}) }

func (ac *accessCheck) list() string {
	r := ac.send(nil)
	return outcomeOf(r.Status, strings.Contains(string(r.Body), `"`+ac.agentID+`"`))
}

func (ac *accessCheck) revoke() string {
	return ac.sendOutcome(nil, "{id}", ac.call(201, root, "POST /keys", object{"user": "cy"}).Text("id"))
}

func (ac *accessCheck) deleteDocument() string {
	document := ac.call(201, ana, "POST /agents/"+ac.agentID+"/knowledge", object{"name": "a.md", "content": "Text."})
	return ac.sendOutcome(nil, "{documentId}", document.Text("id"))
}

func (ac *accessCheck) decision() object { return object{"callId": ac.callID, "decision": "reject"} }

func (ac *accessCheck) postDecision() string {
	return ac.sendOutcome(object{"type": "review_decision", "data": ac.decision()})
}

func (ac *accessCheck) stream() string {
	events := ac.listen(bearer(ac.token), "/"+ac.agentID+"/sessions/"+ac.sessionID+"/events")
	defer events.Body.Close()
	return outcomeOf(events.StatusCode, events.StatusCode == http.StatusOK && events.next().data.Type() == "session_created")
}

func (ac *accessCheck) exchange(members object) string {
	x := ac.site.interact(visitor, with(object{"agentId": ac.agentID, "convoId": ac.named(ac.token), "token": ac.token}, members))
	return frameOutcome(x.Frames[0], strings.Contains(joined(x.Frames), sessionsWords))
}

func (ac *accessCheck) interact() string { return ac.exchange(ac.row.body.(object)) }

func (ac *accessCheck) decideOnInteract() string {
	return ac.exchange(object{"reviewDecision": ac.decision()})
}

func (ac *accessCheck) subscribe(session string) (*gt.Socket, gt.JSON) {
	socket := ac.open("/watch", nil, subscription(ac.agentID, session, object{"token": ac.token}))
	first, _ := socket.Next()
	return socket, first
}

func (ac *accessCheck) watchSession() string {
	socket, first := ac.subscribe(ac.named(ac.token))
	return frameOutcome(first, first.Type() == "subscribed" && socket.Until("user_message").Text("event.data.text") == sessionsWords)
}

// watchAgent changes the session, and then one of the caller's own, which they must hear of.
func (ac *accessCheck) watchAgent() string {
	socket, first := ac.subscribe("")
	if first.Type() == "subscribed" {
		ac.call(200, ana, "POST /"+ac.agentID+"/sessions/"+ac.sessionID+"/reply", object{"text": "Soon."})
		ac.say(ac.token, ask("Hi", toAgent(ac.agentID), inChat(ac.newID())))
		socket.Until("agent_message")
		socket.Send(object{"type": "ping"})
		socket.Until("pong")
	}
	return frameOutcome(first, strings.Contains(joined(socket.Frames), ac.sessionID))
}

func (ac *accessCheck) uploadAs(method, token string) gt.Response {
	header := bearer(token)
	header.Set("Turnway-Convo-Id", ac.named(token))
	return ac.fetch(header, method+" /uploads?name=a.txt&agentId="+ac.agentID, gt.JSON("Some text."))
}

func (ac *accessCheck) upload() string {
	method, _, _ := strings.Cut(ac.row.route, " ")
	return outcomeOf(ac.uploadAs(method, ac.token).Status, true)
}

func (ac *accessCheck) download() string {
	path := strings.TrimPrefix(ac.uploadAs(http.MethodPost, ac.owner).Body.Text("url"), ac.node.URL)
	r := ac.fetch(bearer(ac.token), "GET "+path, nil)
	return outcomeOf(r.Status, r.Body == "Some text.")
}
