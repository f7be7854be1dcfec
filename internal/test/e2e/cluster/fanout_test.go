//go:build unix

package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const oneTurn = "session_created user_message turn_started agent_message"

func turnIsWatchedOnAnotherNode(t *testing.T, c *cluster) {
	a := c.process()
	b := c.process()
	a.Must(t, ana, "POST /support/sessions", object{"sessionId": "s"})
	early := b.Watch(t, ana, "support", "s")
	gate := c.hold()
	asker := begin(t, &a.Node, ask("hello"))
	live := awaitLive(early, "First words")
	// The model is silent now, and a newcomer on either node still gets the turn so far.
	late := b.Watch(t, ana, "support", "s")
	local := a.Watch(t, ana, "support", "s")
	want(t, "a newcomer's frame", awaitLive(late, "First words"), awaitLive(local, "First words"))
	gate.Release()
	wantReply(t, asker.Drain(), wholeReply)

	log := logOf(t, &b.Node)
	wantTypes(t, log, oneTurn)
	want(t, "the live turn's id", live.Text("turnId"), log[3].Text("data.turnId"))
	for _, watcher := range []*gt.Socket{early, late, local} {
		wantSeen(t, watcher, "s", log)
	}
}

func firstMid(x gt.Exchange) string {
	return gt.JSON(x.Last("chunk").Text("chunk")).Text("messages.0.mid")
}

func reconnectsGiveEachReplyOnce(t *testing.T, c *cluster) {
	nodes := []*gt.Node{c.node(), c.node()}
	gate := c.hold()
	var mids []string
	for _, n := range nodes {
		dropped := begin(t, n, ask("one"))
		mids = append(mids, firstMid(dropped.Exchange))
		_ = dropped.CloseNow()
	}
	third := begin(t, nodes[1], ask("one"))
	gate.Release()
	wantReply(t, third.Drain(), wholeReply)

	// A reload while the second turn streams.
	gate = modeltest.NewGate()
	c.Model.Script(modeltest.Text(opening + "Second turn ").Wait(gate).Text("ends." + closing))
	_ = begin(t, nodes[0], ask("two")).CloseNow()
	watcher := nodes[1].Watch(t, ana, "support", "s")
	live := awaitLive(watcher, "Second turn")
	replay := nodes[1].Interact(t, ana, ask("one"))
	wantReply(t, replay, wholeReply)
	resumed := begin(t, nodes[1], ask("two"))
	gate.Release()
	wantReply(t, resumed.Drain(), "Second turn ends.")

	log := logOf(t, nodes[0])
	wantTypes(t, log, oneTurn+" user_message turn_started agent_message")
	wantSeen(t, watcher, "s", log)
	stored := log[3].Text("data.turn.messages.0.mid")
	for _, mid := range append(mids, firstMid(third.Exchange), firstMid(replay)) {
		want(t, "the first reply's mid", mid != "" && mid == stored, true)
	}
	want(t, "the second reply's mid", live.Text("turn.messages.0.mid"), log[6].Text("data.turn.messages.0.mid"))
	want(t, "model requests", len(c.Model.Requests()), 2)
}

func oneMidOnThreeNodes(t *testing.T, c *cluster) {
	nodes := []*gt.Node{c.node(), c.node(), c.node()}
	for _, mid := range []string{"m1", "m2"} {
		var sockets []*gt.Socket
		for _, n := range nodes {
			sockets = append(sockets, n.Dial(t, "/interact", ana))
		}
		c.Model.Script(modeltest.Text("Reply to " + mid))
		for _, s := range sockets {
			s.Send(object{"agentId": "support", "convoId": "s", "prompt": "the same text", "actionMetadata": object{"mid": mid}})
		}
		for _, s := range sockets {
			wantReply(t, s.Drain(), "Reply to "+mid)
		}
	}
	wantTypes(t, logOf(t, nodes[0]), oneTurn+" user_message turn_started agent_message")
	want(t, "model requests", len(c.Model.Requests()), 2)
}

func stalledViewerDelaysNobody(t *testing.T, c *cluster) {
	const tokens = 5000
	c.Config["snapshotInterval"] = "1us"
	a := c.node()
	b := c.node()
	a.Must(t, ana, "POST /support/sessions", object{"sessionId": "s"})
	stalled := b.Watch(t, ana, "support", "s")
	reading := b.Watch(t, ana, "support", "s")
	reply := modeltest.Tokens(opening + strings.Repeat("A long start. ", 300))
	gate := modeltest.NewGate()
	var batch []string
	for i := range tokens {
		batch = append(batch, fmt.Sprint(i, " "))
		if len(batch) == 20 {
			reply = reply.Tokens(batch...).Pause(time.Millisecond)
			batch = nil
		}
	}
	c.Model.Script(reply.Wait(gate).Text(closing))
	a.Must(t, ana, "POST "+sessionRoute+"/events", message("hello"))
	awaitLive(reading, fmt.Sprint(" ", tokens-1))
	gate.Release()
	reading.Until("agent_message")

	// On a slow machine it has stalled for so long that the server has dropped it.
	for frame, open := stalled.Next(); open && frame.Text("event.type") != "agent_message"; {
		frame, open = stalled.Next()
	}
	if stalled.Code == 0 {
		wantSeen(t, stalled, "s", logOf(t, a))
	}
	// What it gets had fitted in the kernel's buffers: the server kept nothing for it.
	size := func(s *gt.Socket) (bytes int) {
		for _, frame := range s.Frames {
			bytes += len(frame)
		}
		return bytes
	}
	t.Logf("the reader got %d frames and %d bytes, the stalled viewer %d and %d",
		len(reading.Frames), size(reading), len(stalled.Frames), size(stalled))
	if size(stalled) > 32<<20 {
		t.Errorf("%d bytes were kept for the stalled viewer", size(stalled))
	}
}

func cancelFromAnotherNode(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gate := c.hold()
	asker := begin(t, a, ask("hello"))
	want(t, "the cancel's close code", b.Interact(t, ana, ask("@cancel")).Code, 1000)
	gate.AwaitAbandoned(t)
	want(t, "the asker's close code", asker.Drain().Code, 1000)
	want(t, "the state", b.Must(t, ana, "GET "+sessionRoute, nil).Text("state"), "cancelled")
	log := logOf(t, b)
	wantTypes(t, log, "session_created user_message turn_started cancel agent_message")
	want(t, "the outcome", log[4].Text("data.outcome"), "cancelled")
	wantReply(t, b.Interact(t, ana, ask("again")), modeltest.DefaultText)
}

func busyQueues(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gate := c.hold()
	first := begin(t, a, ask("one"))
	watcher := b.Watch(t, ana, "support", "s")
	b.Must(t, ana, "POST "+sessionRoute+"/events", message("two"))
	third := b.Dial(t, "/interact", ana, ask("three"))
	for watcher.Until("user_message").Text("event.data.text") != "three" {
	}
	gate.Release()
	wantReply(t, first.Drain(), wholeReply)
	wantReply(t, third.Drain(), modeltest.DefaultText)
	last := c.Model.Last()
	want(t, "one turn has both", len(c.Model.Requests()) == 2 && last.Contains("two") && last.Contains("three"), true)
}

func busyInterrupts(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gate := c.hold()
	first := begin(t, a, askAgent("interrupts", "s", "one"))
	wantReply(t, b.Interact(t, ana, askAgent("interrupts", "s", "two")), modeltest.DefaultText)
	gate.AwaitAbandoned(t)
	want(t, "the first close code", first.Drain().Code, 1000)
	want(t, "the first outcome", gt.OfType(a.Events(t, ana, "interrupts", "s"), "agent_message")[0].Text("data.outcome"), "interrupted")
}

func busyRejects(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gate := c.hold()
	first := begin(t, a, askAgent("rejects", "s", "one"))
	want(t, "a second message", b.Interact(t, ana, askAgent("rejects", "s", "two")).ErrorCode(), "BUSY")
	repeat := begin(t, b, askAgent("rejects", "s", "one"))
	gate.Release()
	wantReply(t, first.Drain(), wholeReply)
	wantReply(t, repeat.Drain(), wholeReply)
	wantTypes(t, b.Events(t, ana, "rejects", "s"), oneTurn)
}

func takeoverFromAnotherNode(t *testing.T, c *cluster) {
	a := c.node()
	b := c.node()
	gate := modeltest.NewGate()
	c.Model.Script(
		modeltest.Call("request_handoff", `{"reason":"wants a person"}`),
		modeltest.Text(opening+"First words ").Wait(gate).Text("and the rest."+closing),
	)
	asker := begin(t, a, ask("a person, please"))
	watchers := []*gt.Socket{a.Watch(t, ana, "support", "s"), b.Watch(t, ana, "support", "s")}
	for _, watcher := range watchers {
		awaitLive(watcher, "First words")
	}
	b.Must(t, ana, "POST "+sessionRoute+"/takeover", nil)
	gate.Release()
	asker.Drain()
	watchers[1].Until("turn_ended")
	b.Must(t, ana, "POST "+sessionRoute+"/reply", object{"text": "I have fixed the address."})
	log := logOf(t, a)
	want(t, "bot messages", len(gt.OfType(log, "agent_message")), 0)
	for _, watcher := range watchers {
		wantSeen(t, watcher, "s", log)
		taken := slices.IndexFunc(watcher.Frames, func(f gt.JSON) bool { return f.Text("event.type") == "takeover" })
		want(t, "live frames after the takeover", len(gt.OfType(watcher.Frames[taken:], "live")), 0)
	}

	summary := a.Must(t, ana, "POST "+sessionRoute+"/handback", nil)
	want(t, "after the hand-back", summary.Text("handledBy")+string(summary.Get("handoff")), "bot")
	wantReply(t, b.Interact(t, ana, ask("thanks")), modeltest.DefaultText)
	want(t, "the model sees the person's reply", c.Model.Last().Contains("I have fixed the address."), true)
	want(t, "handoff requests", len(gt.OfType(logOf(t, a), "handoff_requested")), 1)
}
