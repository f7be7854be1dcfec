package mcp_test

import (
	"maps"
	"net/mail"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func (c *client) newContact() string {
	return c.call("contacts_create", object{"name": "Ada", "email": "ada@example.com", "tags": list{"old"}}).Text("id")
}

func (c *client) converse(convo string, more ...object) {
	request := object{"agentId": "sales", "convoId": convo, "prompt": "hi"}
	for _, members := range more {
		maps.Copy(request, members)
	}
	c.call(interact, request)
}

func TestAWriteSaysWhatItChanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	contact := f.newContact()
	slot := f.call("agent_check_availability", object{"agent_id": "sales"}).Text("slots.0.slot_id")
	for _, write := range []struct {
		name        string
		args        object
		field, want string
	}{
		{"contacts_add_tags", object{"tags": list{"old", "hot", " hot ", "vip"}}, "added", "2"},
		{"contacts_add_tags", object{"tags": list{"hot"}}, "added", "0"},
		{"contacts_remove_tags", object{"tags": list{"old", "old", "absent"}}, "removed", "1"},
		{"contacts_remove_tags", object{"tags": list{"old"}}, "removed", "0"},
		{"contacts_update", object{"name": "Ada", "company": "Acme", "fields": object{"size": 42}}, "updated", "2"},
		{"contacts_update", object{"field": "size", "value": 42}, "updated", "0"},
		{"contacts_update", object{"field": "size", "value": nil}, "updated", "1"},
		{"agent_register_lead_source", object{"source": "instagram", "campaign": "spring"}, "updated", "2"},
		{"opportunities_create", object{}, "created", "true"},
		{"opportunities_move_stage", object{"stage": "won"}, "moved", "true"},
		{"opportunities_move_stage", object{"stage": "won"}, "moved", "false"},
		{"agent_book_meeting", object{"agent_id": "sales", "slot_id": slot}, "booked", "true"},
	} {
		write.args["contact_id"] = contact
		for _, dryRun := range []bool{true, false} {
			write.args["dry_run"] = dryRun
			got := f.call(write.name, write.args)
			has(t, got, write.field, write.want)
			contains(t, got, contact)
		}
	}
	has(t, f.call("contacts_create", object{"name": "Bo"}), "created", "true", "name", `"Bo"`)
	has(t, f.call("contacts_get", object{"contact_id": contact}), "tags", `["hot","vip"]`,
		"added", "", "opportunities.0.moved", "", "meetings.0.booked", "")
}

func TestEachWriteDryAndForReal(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.converse("c")
	eve := f.as("eve")
	contact := f.newContact()
	slot := f.call("agent_check_availability", object{"agent_id": "sales"}).Text("slots.0.slot_id")
	for _, write := range []struct {
		name string
		args object
	}{
		{"contacts_add_tags", object{"contact_id": contact, "tags": list{"hot"}}},
		{"contacts_remove_tags", object{"contact_id": contact, "tags": list{"old"}}},
		{"contacts_update", object{"contact_id": contact, "field": "size", "value": 42}},
		{"agent_register_lead_source", object{"contact_id": contact, "source": "instagram", "campaign": "spring"}},
		{"opportunities_create", object{"contact_id": contact, "title": "Tents"}},
		{"opportunities_move_stage", object{"contact_id": contact, "stage": "won"}},
		{"agent_book_meeting", object{"contact_id": contact, "agent_id": "sales", "slot_id": slot}},
		{"agent_send_email", object{"contact_id": contact, "subject": "Offer\r\nBcc: eve@example.com", "body": "Hello"}},
		{"agent_schedule_meeting", object{"agent_id": "sales", "conversation_id": "c"}},
		{"agent_transfer_to_human", object{"agent_id": "sales", "conversation_id": "c", "reason": "a large order"}},
	} {
		before := f.dump()
		letters := len(f.mail.all())
		eve.refuses("NOT_FOUND", write.name, write.args)
		write.args["dry_run"] = true
		has(t, f.call(write.name, write.args), "simulated", "true")
		if f.dump() != before || len(f.mail.all()) != letters {
			t.Errorf("%s changed something in a dry run, or for another account", write.name)
		}
		write.args["dry_run"] = false
		has(t, f.call(write.name, write.args), "simulated", "")
	}
	has(t, f.call("contacts_create", object{"name": "Nobody", "dry_run": true}), "simulated", "true")
	has(t, f.call("contacts_list", nil), "contacts.#.name", `["Ada"]`)
	has(t, eve.call("contacts_list", nil), "contacts", "[]")
	has(t, f.call("contacts_get", object{"contact_id": contact, "dry_run": true}),
		"tags", `["hot"]`,
		"fields.size", "42",
		"source", `"instagram"`,
		"attribution.campaign", `"spring"`,
		"opportunities.#.stage", `["won"]`,
		"meetings.#", "1",
		"simulated", "",
	)

	letter, err := mail.ReadMessage(strings.NewReader(f.mail.all()[0]))
	must(t, err)
	if letter.Header.Get("Subject") != "Offer Bcc: eve@example.com" || letter.Header.Get("Bcc") != "" {
		t.Errorf("the email's header is %v", letter.Header)
	}
	f.call("agent_transfer_to_human", object{"agent_id": "sales", "conversation_id": "c", "reason": "a large order"})
	requests := gt.OfType(f.node.Events(t, gt.KeyOf("ana"), "sales", "c"), "handoff_requested")
	if len(requests) != 1 {
		t.Fatalf("the requests for a person are %v", requests)
	}
	has(t, requests[0], "data.to", `"team"`, "data.reason", `"a large order"`)
	resumed := f.call(interact, object{"agentId": "sales", "convoId": "c"})
	contains(t, resumed.Text("turns.2.messages.0.item.payload.message"), "https://cal.example/sales")
}

func TestActionsReachOnlyWhatTheCallerSees(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	vic := f.as("vic")
	f.converse("anas")
	f.converse("preview", object{"isTest": true})
	vic.converse("vics")
	in := func(convo string) object { return object{"agent_id": "sales", "conversation_id": convo} }
	for _, name := range []string{"agent_transfer_to_human", "agent_schedule_meeting", "agent_check_availability"} {
		f.refuses("NOT_FOUND", name, in("missing"))
		f.refuses("FORBIDDEN", name, in("preview"))
	}
	vic.refuses("NOT_FOUND", "agent_transfer_to_human", in("anas"))
	has(t, vic.call("agent_transfer_to_human", in("vics")), "sector", `"team"`)
	f.node.Must(t, gt.KeyOf("ana"), "POST /sales/sessions/anas/takeover", object{})
	f.refuses("CONFLICT", "agent_transfer_to_human", in("anas"))

	contains(t, vic.call("knowledge_search", object{"agent_id": "sales", "query": "return a tent"}), "30 days")
	vic.refuses("NOT_FOUND", "knowledge_search", object{"agent_id": "rich", "query": "tent"})
	f.as("eve").refuses("NOT_FOUND", "knowledge_search", object{"agent_id": "sales", "query": "tent"})
}

func TestOnlyAnEditorWritesInAConversation(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(s *gt.Setup) {
		maps.Copy(s.Config["agents"].(list)[0].(object), object{"owner": "bo", "sharing": object{"viewers": list{"ana"}}})
	})
	f.converse("c")
	f.refuses("FORBIDDEN", "agent_schedule_meeting", object{"agent_id": "sales", "conversation_id": "c"})
	f.as("bo").call("agent_schedule_meeting", object{"agent_id": "sales", "conversation_id": "c"})
}

func TestAnUnansweredEmailIsNotSentAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.refuses("OUTCOME_UNKNOWN", "agent_send_email", object{"contact_id": f.newContact(), "subject": hangUp, "body": "b"})
	if len(f.mail.all()) != 1 {
		t.Errorf("the mail server got %v", f.mail.all())
	}
}

func TestServicesThatAreMissing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(s *gt.Setup) {
		s.Config["agents"] = list{object{"id": "sales"}}
		port := s.Config["crm"].(object)["smtp"].(object)["port"]
		s.Config["crm"] = object{"smtp": object{
			"host":     "127.0.0.1",
			"port":     port,
			"from":     "a@shop.example",
			"security": "starttls",
		}}
	})
	f.converse("c")
	f.refuses("NOT_CONFIGURED", "agent_check_availability", object{"agent_id": "sales"})
	f.refuses("NOT_CONFIGURED", "agent_schedule_meeting", object{"agent_id": "sales", "conversation_id": "c"})
	f.refuses("EMAIL_FAILED", "agent_send_email", object{"contact_id": f.newContact(), "subject": "a", "body": "b"})
}

func TestSellersTakeTurnsUnlessAConversationHoldsOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.converse("c")
	offer := func(args object) gt.JSON {
		args["agent_id"] = "sales"
		return f.call("agent_check_availability", args)
	}
	for range 2 {
		has(t, offer(object{"conversation_id": "c"}), "seller.id", `"sam"`)
	}
	first := offer(object{"idempotency_key": "k", "timezone": "Asia/Tokyo"})
	has(t, first, "seller.id", `"tess"`)
	contains(t, first.Text("slots.0.start"), "+09:00")
	has(t, offer(object{"idempotency_key": "k", "timezone": "Asia/Tokyo"}), "slots", string(first.Get("slots")))
	has(t, offer(object{}), "seller.id", `"sam"`)
}

func TestANulInAnIDIsNoOutage(t *testing.T) {
	t.Parallel()
	const id = "a\x00b"
	f := newFixture(t, func(s *gt.Setup) { s.Database = testenv.StartPostgres(t).NewDatabase(t) })
	f.refuses("INVALID_REQUEST", "contacts_get", object{"contact_id": id})
	f.refuses("INVALID_REQUEST", "agent_check_availability", object{"agent_id": "sales", "idempotency_key": id})
	f.refuses("INVALID_REQUEST", "agent_check_availability", object{"agent_id": "sales", "conversation_id": id})
	f.refuses("NOT_FOUND", chatStart, object{"agent_id": id})
	f.refuses("NOT_FOUND", chatSend, object{"session_id": id, "message": "hi"})
	has(t, f.say(f.startChat("sales"), id), "status", `"paused"`)
}

func TestTwentyRacingBookingsGiveOneMeeting(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		f := newFixture(t, func(s *gt.Setup) { s.Database = fresh(t) })
		nodes := []*client{f.client, connect(t, gt.Start(t, f.setup), "ana")}
		slot := f.call("agent_check_availability", object{"agent_id": "sales"}).Text("slots.0.slot_id")
		var racers sync.WaitGroup
		var booked atomic.Int32
		start := make(chan struct{})
		for i := range 20 {
			args := object{"agent_id": "sales", "contact_id": f.newContact(), "slot_id": slot}
			racers.Go(func() {
				<-start
				if got := nodes[i%2].try("agent_book_meeting", args); got.Text("error.code") != "CONFLICT" {
					has(t, got, "slot_id", encode(slot))
					booked.Add(1)
				}
			})
		}
		close(start)
		racers.Wait()
		var meetings int
		_, err := f.database().Row(t.Context(), `SELECT count(*) FROM meetings`, nil, &meetings)
		must(t, err)
		if meetings != 1 || booked.Load() != 1 {
			t.Errorf("%d bookings succeeded, and there are %d meetings", booked.Load(), meetings)
		}
	})
}

func TestTheSameActionsServeAnAgentsTools(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.model.Script(modeltest.Call("knowledge_search", `{"query":"return a tent"}`))
	f.everyWrite()
	got := f.call(interact, object{"agentId": "sales", "convoId": "c", "prompt": "Do it all"})
	has(t, f.call("contacts_list", nil), "contacts", "[]")
	contains(t, got.Get("actions.0"), "30 days")
	var said string
	for got.Text("metadata.state") == "awaiting_review" {
		decision := object{"callId": got.Text("metadata.pendingReviews.0.callId"), "decision": "confirm"}
		got = f.call(interact, object{"agentId": "sales", "convoId": "c", "reviewDecision": decision})
		said += got.Text("assistantText")
	}
	contains(t, said, "https://cal.example/sales", "Done.")
	contact := f.call("contacts_list", nil).Text("contacts.0.id")
	has(t, f.call("contacts_get", object{"contact_id": contact}),
		"tags", `["hot"]`,
		"source", `"ads"`,
		"opportunities.#.stage", `["won"]`,
		"meetings.#", "1",
	)
	has(t, gt.OfType(f.node.Events(t, gt.KeyOf("ana"), "sales", "c"), "handoff_requested")[0], "data.to", `"team"`)
	if len(f.mail.all()) != 1 || len(f.shop.all()) != 1 {
		t.Errorf("the mail server got %v, and the shop %v", f.mail.all(), f.shop.all())
	}
}

func TestTheSameActionsServeAFlowsNodes(t *testing.T) {
	t.Parallel()
	act := func(id, native string, args object, next string) object {
		return object{"id": id, "type": "action", "native": native, "args": args, "childrenNodes": list{edge(next, "")}}
	}
	f := newFixture(t, func(s *gt.Setup) {
		s.Config["agents"] = list{object{"id": "sales", "crm": object{"schedulingLink": "https://cal.example/sales"}, "nodes": list{
			object{"id": "start", "type": "start", "childrenNodes": list{edge("save", "")}},
			act("save", "set_contact_field", object{"field": "email", "value": "{userEmail}"}, "write"),
			act("write", "send_email", object{"subject": "Welcome", "body": "Hello"}, "link"),
			act("link", "schedule_meeting", object{}, "end"),
			object{"id": "end", "type": "end"},
		}}}
	})
	customer := object{"userEmail": "ada@example.com"}
	got := f.call(interact, object{"agentId": "sales", "convoId": "c", "prompt": "hi", "lightConvoData": customer})
	contains(t, got.Text("assistantText"), "https://cal.example/sales")
	has(t, f.call("contacts_list", nil), "contacts.#.email", `["ada@example.com"]`)
	contains(t, strings.Join(f.mail.all(), ""), "To: <ada@example.com>")
}
