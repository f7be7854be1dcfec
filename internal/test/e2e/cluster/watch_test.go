//go:build unix

package cluster

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func subscribe(session string, more ...any) object {
	command := object{"type": "subscribe", "agentId": "support", "sessionId": session}
	for i := 0; i < len(more); i += 2 {
		command[more[i].(string)] = more[i+1]
	}
	return command
}

func manySubscriptions(t *testing.T, c *cluster) {
	const sessions = 30
	a := c.node()
	b := c.node()
	watcher := b.Dial(t, "/watch", ana)
	for i := range sessions {
		a.Must(t, ana, "POST /support/sessions", object{"sessionId": strconv.Itoa(i)})
		watcher.Send(subscribe(strconv.Itoa(i), "after", 0))
		want(t, "the subscription's seq", watcher.Until("subscribed").Int("seq"), 1)
	}
	watcher.Send(subscribe("0", "type", "unsubscribe"))
	want(t, "the ended subscription", watcher.Until("unsubscribed").Text("sessionId"), "0")
	var askers []*gt.Socket
	for i := range sessions {
		askers = append(askers, a.Dial(t, "/interact", ana, askAgent("support", strconv.Itoa(i), "hello")))
	}
	for i, asker := range askers {
		wantReply(t, asker.Drain(), modeltest.DefaultText)
		if name := strconv.Itoa(i); i > 0 {
			wantSeen(t, watcher, name, a.Events(t, ana, "support", name))
		}
	}
	wantTypes(t, eventsOf(watcher.Frames, "0"), "session_created")
}

func watchResumes(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	a.Interact(t, ana, ask("one"))
	// Each asks for the events after one seq, and gets those after another.
	watchers := map[*gt.Socket]int{}
	for after, from := range map[any]int{0: 0, 2: 2, 4: 4, 99: 4, nil: 4} {
		watcher := b.Dial(t, "/watch", "", subscribe("s", "after", after, "token", ana))
		want(t, "the subscription's seq", watcher.Until("subscribed").Int("seq"), 4)
		watchers[watcher] = from
	}
	twice := b.Dial(t, "/watch", ana, subscribe("s"), subscribe("s"))
	settle(twice)
	watchers[twice] = 4
	a.Interact(t, ana, ask("two"))
	log := logOf(t, a)
	for watcher, from := range watchers {
		wantSeen(t, watcher, "s", log[from:])
	}
}

func watchPatches(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gates := []*modeltest.Gate{modeltest.NewGate(), modeltest.NewGate()}
	c.Model.Script(modeltest.Text(opening + "Grüße 📦 one ").Wait(gates[0]).Text("東京 two ").Wait(gates[1]).Text(closing))
	begin(t, a, ask("hello"))
	whole := b.Watch(t, ana, "support", "s")
	patched := b.Dial(t, "/watch", ana, subscribe("s", "patches", true))
	var turn string
	for i, text := range []string{"one", "two"} {
		shown := gt.TextOf(awaitLive(whole, text).Get("turn"))
		for gt.TextOf(gt.JSON(turn)) != shown {
			p := patched.Until("patch")
			turn = turn[:p.Int("head")] + p.Text("insert") + turn[len(turn)-p.Int("tail"):]
		}
		gates[i].Release()
	}
}

func agentWideWatch(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	a.Interact(t, ana, askAgent("support", "quiet", "hello"))
	a.Interact(t, ana, askAgent("support", "old", "hello"))
	gate := c.hold()
	running := begin(t, a, askAgent("support", "running", "hello"))

	editor := b.Watch(t, ana, "support", "")
	viewer := b.Watch(t, bo, "support", "")
	summaries := b.Dial(t, "/watch", ana, subscribe("", "summariesOnly", true))
	summaries.Until("subscribed")
	want(t, "the running session", awaitLive(editor, "First words").Text("sessionId"), "running")
	gate.Release()
	running.Drain()
	a.Interact(t, ana, askAgent("support", "old", "again"))
	a.Interact(t, ana, askAgent("rejects", "elsewhere", "hello"))
	a.Interact(t, bo, askAgent("support", "bos", "hello"))

	for session, from := range map[string]int{"running": 3, "old": 4, "bos": 0, "quiet": 4} {
		wantSeen(t, editor, session, a.Events(t, ana, "support", session)[from:])
	}
	wantSeen(t, editor, "elsewhere", nil)
	wantSeen(t, viewer, "bos", a.Events(t, bo, "support", "bos"))
	for _, frame := range viewer.Frames {
		if session := frame.Text("sessionId") + frame.Text("session.sessionId"); session != "" && session != "bos" {
			t.Errorf("a viewer was sent %s", frame)
		}
	}
	for summary := gt.JSON(""); summary.Text("sessionId") != "bos" || summary.Text("state") != "awaiting_input"; {
		summary = summaries.Until("session").Get("session")
	}
	want(t, "other frames beside summaries", len(summaries.Frames)-len(gt.OfType(summaries.Frames, "session")), 1)
}

func agentWideWatchUnderLoad(t *testing.T, c *cluster) {
	const sessions, turns = 12, 5
	nodes := []*gt.Node{c.node(), c.node()}
	watcher := nodes[1].Watch(t, ana, "support", "")
	for turn := range turns {
		var askers []*gt.Socket
		for i := range sessions {
			question := askAgent("support", strconv.Itoa(i), fmt.Sprint("turn ", turn))
			askers = append(askers, nodes[(i+turn)%2].Dial(t, "/interact", ana, question))
		}
		for _, asker := range askers {
			wantReply(t, asker.Drain(), modeltest.DefaultText)
		}
	}
	for i := range sessions {
		wantSeen(t, watcher, strconv.Itoa(i), nodes[0].Events(t, ana, "support", strconv.Itoa(i)))
	}
}

func watchRefusals(t *testing.T, c *cluster) {
	c.Config["limits"] = object{"subscriptionsPerSocket": 2}
	n := c.node()
	n.Must(t, ana, "POST /support/sessions", object{"sessionId": "anas"})
	for _, session := range []string{"s", "second", "third"} {
		n.Must(t, bo, "POST /support/sessions", object{"sessionId": session})
	}
	watcher := n.Watch(t, bo, "support", "s")
	refuse := func(command any, code, session string) {
		t.Helper()
		watcher.Send(command)
		refusal := watcher.Until("error")
		want(t, fmt.Sprint(command), refusal.Text("error.code")+" "+refusal.Text("sessionId"), code+" "+session)
	}
	refuse(gt.JSON("not JSON"), "INVALID_REQUEST", "")
	refuse(object{"type": "shout"}, "INVALID_REQUEST", "")
	refuse(subscribe("x", "agentId", ""), "INVALID_REQUEST", "x")
	refuse(subscribe("x", "after", -1), "INVALID_REQUEST", "x")
	refuse(subscribe("x", "after", "1"), "INVALID_REQUEST", "x")
	refuse(subscribe("missing"), "NOT_FOUND", "missing")
	refuse(subscribe("anas"), "NOT_FOUND", "anas")
	watcher.Send(subscribe("second"))
	refuse(subscribe("third"), "RATE_LIMITED", "third")
	// An error that names a subscription always means that there is none.
	refuse(subscribe("second", "after", -1), "INVALID_REQUEST", "second")

	n.Interact(t, bo, askAgent("support", "second", "hello"))
	n.Interact(t, bo, ask("hello"))
	wantSeen(t, watcher, "s", n.Events(t, bo, "support", "s"))
	wantSeen(t, watcher, "second", nil)
}

func erasureEndsWatchers(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gate := c.hold()
	asker := begin(t, a, ask("hello"))
	one := a.Watch(t, ana, "support", "s")
	all := a.Watch(t, ana, "support", "")
	all.Until("session")
	b.Must(t, ana, "DELETE "+sessionRoute, nil)
	gate.AwaitAbandoned(t)
	want(t, "the asker", asker.Drain().ErrorCode(), "NOT_FOUND")
	want(t, "the session's watcher", one.Until("error").Text("error.code"), "NOT_FOUND")
	want(t, "the agent's watcher", all.Until("erased").Text("sessionId"), "s")

	wantReply(t, b.Interact(t, ana, ask("hello")), modeltest.DefaultText)
	wantTypes(t, logOf(t, a), oneTurn)
	wantSeen(t, all, "s", logOf(t, a))
}
