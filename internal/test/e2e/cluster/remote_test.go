//go:build unix

package cluster

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	rt "github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// useRemote has a remote agent answer for "support".
func (c *cluster) useRemote(retry bool) *rt.Server {
	remote := rt.Start(c.t, "ag-ui")
	c.Config["agents"] = []object{{"id": "support", "owner": "ana", "uiEngine": true, "remote": remote.Config(object{"retry": retry})}}
	return remote
}

// killDuringRun returns what a client of another node gets for a turn whose node is killed in its run.
func killDuringRun(t *testing.T, c *cluster, remote *rt.Server) (gt.Exchange, *gt.Node) {
	a := c.shortLeaseProcess()
	b := c.node()
	remote.Script(rt.Call("c1", "pay", `{}`).Text("First words ").Wait(modeltest.NewGate()))
	begin(t, &a.Node, ask("hello"))
	a.Stop(os.Kill)
	return b.Interact(t, ana, ask("hello")), b
}

func killedRunIsNotSentAgain(t *testing.T, c *cluster) {
	remote := c.useRemote(false)
	x, survivor := killDuringRun(t, c, remote)
	want(t, "the error names the cause", strings.Contains(x.Last("error").Text("error.message"), "not sent again"), true)
	want(t, "runs", len(remote.Requests()), 1)
	want(t, "its call", gt.OfType(logOf(t, survivor), "tool_result")[0].Text("data.status"), "unknown")
	wantReply(t, survivor.Interact(t, ana, ask("again")), rt.DefaultText)
}

func killedRunIsRetriedIfThatIsSafe(t *testing.T, c *cluster) {
	remote := c.useRemote(true)
	x, _ := killDuringRun(t, c, remote)
	wantReply(t, x, rt.DefaultText)
	want(t, "runs", len(remote.Requests()), 2)
	want(t, "the thread", remote.Last().Thread(), remote.Requests()[0].Thread())
}

// requestApproval leaves the session in review, and returns the route that confirms it.
func requestApproval(t *testing.T, n *gt.Node, remote *rt.Server) string {
	remote.Script(rt.Events(`{"type":"STATE_SNAPSHOT","snapshot":{"step":1}}`).Call("c1", "refund", `{}`).Approval("a1", "c1"))
	callID := n.Interact(t, ana, ask("refund me")).Metadata().Text("pendingReviews.0.callId")
	return "POST " + sessionRoute + "/toolCalls/" + callID + "/confirm"
}

func killedDecisionIsNotSentAgain(t *testing.T, c *cluster) {
	remote := c.useRemote(true)
	a := c.shortLeaseProcess()
	b := c.node()
	confirm := requestApproval(t, b, remote)
	gate := modeltest.NewGate()
	remote.Script(rt.Run{}.Wait(gate))
	a.Must(t, ana, confirm, nil)
	gate.AwaitReached(t)
	a.Stop(os.Kill)

	want(t, "the result", b.Watch(t, ana, "support", "s").Until("tool_result").Text("event.data.status"), "unknown")
	wantReply(t, b.Interact(t, ana, ask("any news?")), rt.DefaultText)
	want(t, "runs", len(remote.Requests()), 3)
	want(t, "decisions in the last run", len(remote.Last().Decisions()), 0)
}

func remoteThreadGoesOnAcrossNodes(t *testing.T, c *cluster) {
	remote := c.useRemote(false)
	nodes := []*gt.Node{c.node(), c.node(), c.node()}
	confirm := requestApproval(t, nodes[0], remote)
	atOnce(t, nodes[1:], confirm, confirm, confirm, confirm)
	want(t, "the result", awaitResult(nodes[0].Watch(t, ana, "support", "s")), "ok")

	want(t, "runs", len(remote.Requests()), 2)
	want(t, "decisions", fmt.Sprint(remote.Last().Decisions()), "[a1:true]")
	want(t, "the state", remote.Last().Body.Get("state"), `{"step":1}`)
	want(t, "the thread", remote.Last().Thread(), remote.Requests()[0].Thread())
}
