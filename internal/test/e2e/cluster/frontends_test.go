//go:build unix

package cluster

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func anasHeader() http.Header { return http.Header{"Authorization": {"Bearer " + ana}} }

func appendedTextSurvivesItsNode(t *testing.T, c *cluster) {
	dying := c.shortLeaseProcess()
	other := c.node()
	var cut *gt.Stream
	resumed := map[string]*gt.Stream{}
	for _, id := range []string{"same", "different"} {
		c.hold()
		cut = dying.Stream(t, "POST /ai-sdk/support", anasHeader(), gt.AISDKMessage(id, "m", id))
		cut.Until("words")
		resumed[id] = other.Stream(t, "GET /ai-sdk/support/"+id+"/stream", anasHeader(), nil)
		resumed[id].Until("words")
	}
	c.Model.Handle(func(r modeltest.Request) modeltest.Reply {
		if r.LastMessage().Text == "same" {
			return modeltest.Text(opening + wholeReply + closing)
		}
		return modeltest.Text(opening + "Other words." + closing)
	})
	dying.Stop(syscall.SIGKILL)
	want(t, "the dead node's stream", cut.Drain().Err, io.ErrUnexpectedEOF)

	resumed["same"].Until(`"finish"`)
	want(t, "the same words", resumed["same"].Deltas(), wholeReply)
	resumed["different"].Until("begun again")
	want(t, "other words were appended", strings.Contains(resumed["different"].Drain().Deltas(), "Other"), false)
	repeated := other.Stream(t, "POST /ai-sdk/support", anasHeader(), gt.AISDKMessage("different", "m", "different"))
	want(t, "a repeat", repeated.Drain().Deltas(), "Other words.")
}

func completionIsRetriedOnAnotherNode(t *testing.T, c *cluster) {
	const route = "POST /v1/chat/completions"
	nodes := []*gt.Node{c.node(), c.node()}
	body := gt.Completion("support", "Hi")
	body["stream"] = true
	for _, session := range []string{"", "s"} {
		gate := modeltest.NewGate()
		c.Model.Script(modeltest.Text("First words ").Wait(gate).Text("and the rest."))
		header := anasHeader()
		header.Set("Turnway-Session-Id", session)
		dropped := nodes[0].Stream(t, route, header.Clone(), body)
		dropped.Close()

		header.Set("X-Stainless-Retry-Count", "1")
		retried := nodes[1].Stream(t, route, header, body)
		gate.Release()
		want(t, "the reply", retried.Drain().Deltas(), wholeReply)
		want(t, "the session", retried.Header.Get("Turnway-Session-Id"), dropped.Header.Get("Turnway-Session-Id"))
	}
	want(t, "model calls", len(c.Model.Requests()), 2)

	var requests sync.WaitGroup
	for i := range 20 {
		requests.Go(func() { nodes[i%2].Stream(t, route, anasHeader(), body).Drain() })
	}
	requests.Wait()
	want(t, "sessions", nodes[0].Must(t, ana, "GET /support/sessions", nil).Int("data.#"), 22)

	inSession := anasHeader()
	inSession.Set("Turnway-Session-Id", "s")
	for i := range 20 {
		requests.Go(func() { nodes[i%2].Stream(t, route, inSession, body).Drain() })
	}
	requests.Wait()
	want(t, "messages", len(gt.OfType(logOf(t, nodes[0]), "user_message")), 21)

	// Attempts of one request that are all still being stored.
	body = gt.Completion("support", "Once")
	for _, session := range []string{"", "s"} {
		header := anasHeader()
		header.Set("Turnway-Session-Id", session)
		header.Set("X-Stainless-Retry-Count", "1")
		c.Model.Forget()
		for i := range 10 {
			requests.Go(func() { want(t, "status", nodes[i%2].Stream(t, route, header, body).Drain().Status, 200) })
		}
		requests.Wait()
		want(t, "model calls", len(c.Model.Requests()), 1)
	}
	want(t, "messages", len(gt.OfType(logOf(t, nodes[0]), "user_message")), 22)
}
