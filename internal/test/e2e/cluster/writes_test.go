//go:build unix

package cluster

import (
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// pastLease is longer than a silent node keeps its turns, with the sweep that finds them.
const pastLease = 11 * time.Second

// requestRefund leaves the session in review, and returns the route of the call.
func requestRefund(t *testing.T, c *cluster, n *gt.Node, prompt string) string {
	t.Helper()
	c.Model.Script(modeltest.Call("refund", `{"cents":1200}`))
	n.Interact(t, ana, ask(prompt))
	return "POST " + sessionRoute + "/toolCalls/" + n.Must(t, ana, "GET "+sessionRoute, nil).Text("pendingReviews.0.callId")
}

// awaitResult returns the status of the next call's result, once the model has answered it.
func awaitResult(watcher *gt.Socket) string {
	status := watcher.Until("tool_result").Text("event.data.status")
	watcher.Until("agent_message")
	return status
}

func atOnce(t *testing.T, nodes []*gt.Node, routes ...string) []gt.Response {
	responses := make([]gt.Response, len(routes))
	var calling sync.WaitGroup
	for i, route := range routes {
		calling.Go(func() {
			var err error
			responses[i], err = nodes[i%len(nodes)].TryAPI(t, ana, route, nil)
			if err != nil {
				t.Error(err)
			}
		})
	}
	calling.Wait()
	return responses
}

func twentyConfirms(t *testing.T, c *cluster) {
	nodes := []*gt.Node{c.node(), c.node(), c.node()}
	call := requestRefund(t, c, nodes[0], "refund me")
	confirms := make([]string, 20)
	for i := range confirms {
		confirms[i] = call + "/confirm"
	}
	for _, response := range atOnce(t, nodes, confirms...) {
		want(t, "a confirm's status", response.Status, http.StatusOK)
	}
	want(t, "the result", awaitResult(nodes[1].Watch(t, ana, "support", "s")), "ok")
	want(t, "decisions", len(gt.OfType(logOf(t, nodes[2]), "review_decision")), 1)
	want(t, "refunds", c.shop.count(), 1)
}

func confirmRacesReject(t *testing.T, c *cluster) {
	nodes := []*gt.Node{c.node(), c.node()}
	decisions := []string{"confirm", "reject"}
	nodes[0].Must(t, ana, "POST /support/sessions", object{"sessionId": "s"})
	watcher := nodes[0].Watch(t, ana, "support", "s")
	confirmed := 0
	for _, prompt := range []string{"1", "2", "3", "4", "5", "6"} {
		call := requestRefund(t, c, nodes[0], prompt)
		responses := atOnce(t, nodes, call+"/confirm", call+"/reject")
		won := watcher.Until("review_decision").Text("event.data.decision")
		for i, response := range responses {
			if decisions[i] == won {
				want(t, "the winner's status", response.Status, http.StatusOK)
			} else {
				want(t, "the loser's status", response.Status, http.StatusConflict)
				want(t, "what the loser learns", response.Body.Text("error.details.decision"), won)
			}
		}
		want(t, "the result", awaitResult(watcher), map[string]string{"confirm": "ok", "reject": "rejected"}[won])
		if won == "confirm" {
			confirmed++
		}
	}
	want(t, "refunds", c.shop.count(), confirmed)
}

func writeOutlastsLease(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	release := c.shop.hold()
	a.Must(t, ana, requestRefund(t, c, a, "refund me")+"/confirm", nil)
	c.shop.awaitCall(t)
	time.Sleep(pastLease)
	release()
	want(t, "the result", awaitResult(b.Watch(t, ana, "support", "s")), "ok")
	want(t, "refunds", c.shop.count(), 1)
}

func killedWriteIsUnknown(t *testing.T, c *cluster) {
	a := c.shortLeaseProcess()
	b := c.node()
	c.shop.hold()
	confirm := requestRefund(t, c, b, "refund me") + "/confirm"
	a.Must(t, ana, confirm, nil)
	c.shop.awaitCall(t)
	a.Stop(os.Kill)
	want(t, "the result", awaitResult(b.Watch(t, ana, "support", "s")), "unknown")

	a.Start()
	want(t, "a person is needed", a.Must(t, ana, confirm, nil).Text("needsPerson"), "true")
	wantReply(t, a.Interact(t, ana, ask("any news?")), modeltest.DefaultText)
	want(t, "results", len(gt.OfType(logOf(t, b), "tool_result")), 1)
	want(t, "refunds", c.shop.count(), 1)
}

// The model provider refuses a history in which a call lacks its result.
func logEndsAtCall(t *testing.T, c *cluster) {
	a := c.shortLeaseProcess()
	c.shop.hold()
	c.Model.Script(modeltest.Call("lookup", `{}`))
	a.Dial(t, "/interact", ana, ask("look it up"))
	c.shop.awaitCall(t)
	wantTypes(t, logOf(t, &a.Node), "session_created user_message turn_started tool_call")
	a.Stop(os.Kill)
	a.Start()
	wantReply(t, a.Interact(t, ana, ask("any news?")), modeltest.DefaultText)
	want(t, "the result", gt.OfType(logOf(t, &a.Node), "tool_result")[0].Text("data.status"), "cancelled")
}
