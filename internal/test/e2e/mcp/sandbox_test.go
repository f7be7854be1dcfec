package mcp_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const (
	chatStart = "agents_chat_start"
	chatSend  = "agents_chat_send"
	chatEnd   = "agents_chat_end"
)

func TestASandboxChatFromStartToEnd(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	lead := object{"name": "Lia", "company": "Acme", "phone": "+1 555 0100"}
	started := f.call(chatStart, object{"agent_id": "sales", "lead_simulation": lead})
	has(t, started, "agent", `{"id":"sales","name":"Sales","channel":"web"}`, "status", `"active"`)
	expiry, err := time.Parse(time.RFC3339, started.Text("expires_at"))
	if err != nil || time.Until(expiry) < 20*time.Minute || time.Until(expiry) > 30*time.Minute {
		t.Errorf("it expires at %s", started.Get("expires_at"))
	}
	chat := started.Text("session_id")
	has(t, f.signal(chat, "chat_started"), "turn", "1", "replies", `["Welcome!"]`)

	f.model.Script(modeltest.Text("Hello."), modeltest.Status(400, "no such model"), modeltest.Text("Back."))
	has(t, f.say(chat, "start"),
		"turn", "2",
		"replies", `["Hello."]`,
		"status", `"paused"`,
		"waiting_for", `"lead_reply"`,
		"can_skip_wait", "false",
		"executed_nodes", "[]",
		"side_effects", "[]",
		"blocked_reason", "null",
		"error", "null",
		"usage.input_tokens", encode(modeltest.InputTokens),
	)
	contains(t, f.model.Last().System, "Lia")
	has(t, f.say(chat, "Again"), "status", `"failed"`, "error.code", `"MODEL_ERROR"`, "waiting_for", "null")
	has(t, f.say(chat, "Again"), "status", `"paused"`, "error", "null", "turn", "4")

	for _, input := range []object{
		{},
		{"message": " "},
		{"message": "a", "event": "no_response"},
		{"event": "party"},
		{"message": "a", "timeout_ms": -1},
	} {
		input["session_id"] = chat
		f.refuses("INVALID_REQUEST", chatSend, input)
	}
	f.refuses("CONFLICT", chatSend, object{"session_id": chat, "event": "wait_skipped"})
	for _, other := range []*client{f.as("bo"), f.as("eve")} {
		other.refuses("NOT_FOUND", chatSend, object{"session_id": chat, "message": "hi"})
		other.refuses("NOT_FOUND", chatEnd, object{"session_id": chat})
	}

	has(t, f.call(chatEnd, object{"session_id": chat}), "already_ended", "false")
	has(t, f.call(chatEnd, object{"session_id": chat}), "already_ended", "true")
	f.refuses("NOT_FOUND", chatSend, object{"session_id": chat, "message": "hi"})
	f.refuses("NOT_FOUND", chatEnd, object{"session_id": "sandbox:never"})
	if left := f.dump(); left != "" {
		t.Errorf("the chat left\n%s", left)
	}
}

func TestChatsThatCannotStartTakeNoSeat(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for range 6 {
		f.refuses("INVALID_REQUEST", chatStart, object{"agent_id": "sales", "lead_simulation": object{"phone": "call me"}})
	}
	has(t, f.refuses("NO_ACTIVE_CHANNEL", chatStart, object{"agent_id": "texter"}), "details.channel_type", `"sms"`)
	f.refuses("NOT_FOUND", chatStart, object{"agent_id": "nobody"})
	f.as("eve").refuses("NOT_FOUND", chatStart, object{"agent_id": "sales"})
	f.startChat("sales")
}

func TestAFlowInASandbox(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	refused := f.signal(f.startChat("outreach"), "invite_accepted")
	has(t, refused, "status", `"blocked"`, "replies", "[]", "waiting_for", "null")
	contains(t, refused.Text("blocked_reason"), "lead")

	waiting := func() string {
		chat := f.startChat("outreach", "lead")
		has(t, f.signal(chat, "invite_accepted"), "replies", `["Interested, Lia?"]`, "executed_nodes", `["start","tag","ask"]`,
			"status", `"paused"`, "waiting_for", `"timer"`, "can_skip_wait", "true",
			"side_effects.0.result.tags", `["lead","contacted"]`, "side_effects.0.result.added", "1",
			"side_effects.0.simulated", "false", "side_effects.0.scope", `"sandbox"`)
		return chat
	}
	has(t, f.say(waiting(), "Yes"), "status", `"transferred"`, "replies", `["A colleague will join."]`, "can_skip_wait", "false")
	for _, event := range []string{"wait_skipped", "no_response", "invite_ignored"} {
		chat := waiting()
		has(t, f.signal(chat, event),
			"status", `"completed"`,
			"replies", `["Goodbye."]`,
			"executed_nodes", `["ask","bye"]`,
			"waiting_for", "null",
		)
		f.call(chatEnd, object{"session_id": chat})
	}
}

func TestATimerThatFiresBetweenInputsIsReported(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(s *gt.Setup) {
		s.Config["agents"] = list{json.RawMessage(strings.Replace(encode(outreachAgent), "24h", "1s", 1))}
	})
	chat := f.startChat("outreach", "lead")
	first := f.signal(chat, "invite_accepted")
	testenv.Eventually(t, "the timer", func() bool {
		return f.node.Must(t, gt.KeyOf("ana"), "GET /outreach/sessions/"+chat, nil).Text("state") == "completed"
	})
	replies := append(first.List("replies"), f.signal(chat, "invite_accepted").List("replies")...)
	if len(replies) < 3 || !slices.Equal(replies[:3], []gt.JSON{`"Interested, Lia?"`, `"Goodbye."`, `"Interested, Lia?"`}) {
		t.Errorf("the replies were %v", replies)
	}
}

func TestWhatASlowTurnSaysComesWithTheNextReport(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	gate := modeltest.NewGate()
	f.model.Script(modeltest.Wait(gate).Text("Late."), modeltest.Text("Next."))
	chat := f.startChat("sales")
	has(t, f.call(chatSend, object{"session_id": chat, "message": "hi", "timeout_ms": 50}), "status", `"running"`, "replies", "[]")
	gate.Release()
	has(t, f.say(chat, "more"), "replies", `["Late.","Next."]`, "turn", "2")
}

func TestALimitBlocksAChat(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(s *gt.Setup) { s.Config["limits"] = object{"keyTurnsPerMinute": 1, "agentTokensPerDay": 1} })
	chat := f.startChat("sales")
	has(t, f.say(chat, "hi"), "status", `"paused"`)
	got := f.say(chat, "again")
	has(t, got, "status", `"blocked"`, "turn", "1", "replies", "[]", "error", "null")
	contains(t, got.Text("blocked_reason"), "keyTurnsPerMinute")
	f.refuses("RATE_LIMITED", interact, object{"agentId": "sales", "convoId": "c", "prompt": "hi"})

	// The sandbox's tokens were not counted, but a real turn's are.
	f.as("vic").converse("c")
	bo := f.as("bo")
	contains(t, bo.say(bo.startChat("sales"), "hi").Text("blocked_reason"), "agentTokensPerDay")
}

func TestEndingAChatStopsItsTurn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	gate := modeltest.NewGate()
	f.model.Script(modeltest.Wait(gate))
	chat := f.startChat("sales")
	var sending sync.WaitGroup
	sending.Go(func() { f.refuses("NOT_FOUND", chatSend, object{"session_id": chat, "message": "hi"}) })
	gate.AwaitReached(t)
	f.call(chatEnd, object{"session_id": chat})
	gate.AwaitAbandoned(t)
	sending.Wait()
}

var offeredSlot = regexp.MustCompile(`"slot_id":"\w+"`)

// everyWrite has the model call each tool of the sales agent that changes anything.
func (f *fixture) everyWrite() (names []string) {
	for _, call := range [][2]string{
		{"add_tag", `{"tags":["hot"]}`},
		{"remove_tag", `{"tags":["old"]}`},
		{"set_contact_field", `{"field":"email","value":"ada@example.com"}`},
		{"register_lead_source", `{"source":"ads"}`},
		{"create_opportunity", `{}`},
		{"move_stage", `{"stage":"won"}`},
		{"open_page", `{}`},
		{"send_email", `{"subject":"a","body":"b"}`},
		{"schedule_meeting", `{}`},
		{"refund", `{"id":"A7"}`},
		{"transfer_to_human", `{}`},
		{"check_availability", `{}`},
	} {
		f.model.Script(modeltest.Call(call[0], call[1]))
		names = append(names, call[0])
	}
	f.model.Handle(func(r modeltest.Request) modeltest.Reply {
		if slot := offeredSlot.FindString(r.LastMessage().Text); slot != "" && strings.Contains(r.LastMessage().Text, `"slots"`) {
			return modeltest.Call("book_meeting", "{"+slot+"}")
		}
		return modeltest.Text("Done.")
	})
	return append(names, "book_meeting")
}

func TestASandboxChatThatTriesEveryWriteTouchesNothing(t *testing.T) {
	t.Parallel()
	meta := whatsapptest.Start(t)
	twilio := twiliotest.Start(t)
	f := newFixture(t, func(s *gt.Setup) {
		s.Config["agents"].(list)[0].(object)["channel"] = "whatsapp"
		s.Config["channels"] = list{meta.Config("wa", "sales"), twilio.Config("sms", "texter")}
	})
	twin := f.call("contacts_create", object{
		"name":  "Lia",
		"email": "ada@example.com",
		"phone": "+15550123",
		"tags":  list{"old"},
	}).Text("id")
	f.call("opportunities_create", object{"contact_id": twin})
	f.converse("real")
	before := f.dump()

	bySMS := f.startChat("texter")
	has(t, f.say(bySMS, "hi"), "side_effects.#.tool", `["channel_send"]`, "side_effects.0.args.channel", `"sms"`)
	f.call(chatEnd, object{"session_id": bySMS})

	lead := object{"name": "Lia", "phone": "+15550123", "tag_ids": list{"old"}}
	started := f.call(chatStart, object{"agent_id": "sales", "lead_simulation": lead})
	chat := started.Text("session_id")
	called := f.everyWrite()
	got := f.say(chat, "Do it all")
	for _, name := range nativeWrites {
		if !slices.Contains(called, name) {
			t.Errorf("%s was not tried", name)
		}
	}
	for i, name := range append(called, "channel_send") {
		if name == "open_page" {
			continue
		}
		external := i >= slices.Index(called, "send_email")
		has(t, got.List("side_effects")[i], "tool", encode(name), "status", `"ok"`, "simulated", encode(external), "result.warning", "",
			"scope", `"sandbox"`)
	}
	has(t, got, "status", `"transferred"`, "side_effects.3.result.tags", `["hot"]`, "side_effects.5.result.stage", `"won"`)

	has(t, f.call("contacts_list", nil), "contacts.#.id", encode(list{twin}))
	f.refuses("FORBIDDEN", "contacts_add_tags", object{"contact_id": started.Text("contact_id"), "tags": list{"a"}})
	f.refuses("FORBIDDEN", "agent_transfer_to_human", object{"agent_id": "sales", "conversation_id": chat})
	f.call(chatEnd, object{"session_id": chat})
	if after := f.dump(); after != before || len(f.shop.all())+len(f.mail.all()) > 0 {
		t.Errorf("the shop got %v and the mail server %v; the records went from\n%s\nto\n%s", f.shop.all(), f.mail.all(), before, after)
	}
	if meta.Requests()+twilio.Requests() > 0 {
		t.Errorf("Meta got %d requests, and Twilio %d", meta.Requests(), twilio.Requests())
	}

	// The same number, writing for real, gets a contact and is sent what actions say.
	meta.Deliver(t, f.node.URL+"/channels/wa", whatsapptest.Text("wamid.1", "15550123", "hi"))
	meta.Await(t, 1)
	has(t, f.call("contacts_list", object{"query": "15550123"}), "contacts.#.name", `["Lia","Ada"]`)
	conversation := f.node.Must(t, gt.KeyOf("ana"), "GET /sales/sessions", nil).Text(`data.#(sessionId%"channel:*").sessionId`)
	f.call("agent_schedule_meeting", object{"agent_id": "sales", "conversation_id": conversation})
	contains(t, fmt.Sprint(meta.Await(t, 2)), "https://cal.example/sales")
}

func TestChatsAcrossNodes(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		f := newFixture(t, func(s *gt.Setup) { s.Database = fresh(t) })
		nodes := []*client{f.client, connect(t, gt.Start(t, f.setup), "ana")}
		var racers sync.WaitGroup
		var started atomic.Int32
		for i := range 12 {
			racers.Go(func() {
				if got := nodes[i%2].try(chatStart, object{"agent_id": "sales"}); got.Text("error.code") != "LIMIT_REACHED" {
					has(t, got, "status", `"active"`)
					started.Add(1)
				}
			})
		}
		racers.Wait()
		chats := f.refuses("LIMIT_REACHED", chatStart, object{"agent_id": "sales"}).List("details.session_ids")
		if started.Load() != 5 || len(chats) != 5 {
			t.Fatalf("%d chats started, and %v are active", started.Load(), chats)
		}
		id := func(i int) string { return chats[i].Text("@this") }
		f.as("bo").startChat("sales")
		for i, node := range nodes {
			has(t, node.say(id(0), "hi"), "turn", encode(i+1), "replies.#", "1")
		}
		nodes[1].call(chatEnd, object{"session_id": id(0)})
		f.startChat("sales")

		database := f.database()
		idle := func(chat string, d time.Duration) {
			const query = `UPDATE sandboxes SET expires_at = expires_at - $1 WHERE session = $2`
			_, err := database.Exec(t.Context(), query, d.Milliseconds(), chat)
			must(t, err)
		}
		stored := func(chat string) bool {
			return f.node.API(t, gt.KeyOf("ana"), "GET /sales/sessions/"+chat, nil).Status < 300
		}
		for range 2 { // each message starts the idle time again
			idle(id(1), 20*time.Minute)
			f.say(id(1), "hi")
		}
		idle(id(1), 30*time.Minute)
		for _, node := range nodes {
			node.refuses("SESSION_EXPIRED", chatSend, object{"session_id": id(1), "message": "hi"})
		}
		has(t, f.call(chatEnd, object{"session_id": id(1)}), "already_ended", "true")
		idle(id(2), 30*time.Minute)
		f.startChat("sales")
		f.startChat("sales")
		if stored(id(1)) || stored(id(2)) || !stored(id(3)) {
			t.Error("the wrong chats were discarded")
		}
		idle(id(3), 30*time.Minute)
		gt.Start(t, f.setup)
		testenv.Eventually(t, "a sweep to discard the idle chat", func() bool { return !stored(id(3)) })
	})
}
