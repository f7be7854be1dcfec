package crm

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

func TestRecords(t *testing.T) {
	eachDatabase(t, map[string]func(*testing.T, *fixture){
		"contacts": testContacts, "listing": testListing, "opportunities": testOpportunities, "accounts": testAccounts,
		"races": testRaces, "session contact": testSessionContact, "dry run": testDryRun, "sandbox": testSandbox,
	})
}

func testContacts(_ *testing.T, f *fixture) {
	id := f.newContact()
	f.call("contacts_add_tags", `{"contact_id":%q,"tags":["vip"," vip ","new\nlead","x"]}`, id).has(`"tags":["vip","new lead","x"]`)
	f.call("contacts_remove_tags", `{"contact_id":%q,"tags":["x","absent"]}`, id).has(`"tags":["vip","new lead"]`)
	f.call("contacts_update", `{"contact_id":%q,"company":"O'Hare","fields":{"seats":3,"plan":"pro"}}`, id)
	f.call("contacts_update", `{"contact_id":%q,"field":"plan","value":null}`, id).has(`"fields":{"seats":3}`, `O'Hare`, `"name":"Ada"`)
	f.call("contacts_update", `{"contact_id":%q,"field":"Phone","value":15550100}`, id).has(`"phone":"15550100"`)
	f.call("contacts_get", `{"contact_id":%q,"field":"seats"}`, id).has(`"value":3`)
	f.call("contacts_get", `{"contact_id":%q,"field":"plan"}`, id).has(`"found":false`)
	f.call("agent_register_lead_source", `{"contact_id":%q,"source":"ads","campaign":"spring"}`, id).
		has(`"source":"ads"`, `{"campaign":"spring"}`)
	f.call("agent_register_lead_source", `{"contact_id":%q,"source":"referral"}`, id).has(`"attribution":{}`)
	before := f.dump()
	for _, args := range []string{
		``,
		`,"field":"plan"`,
		`,"field":"id","value":1`,
		`,"name":"B","email":"a@b.example, c@d.example"`,
		`,"phone":"call me"`,
		`,"colour":1`,
	} {
		f.refuses(fault.InvalidRequest, "contacts_update", `{"contact_id":%q%s}`, id, args)
	}
	f.refuses(fault.InvalidRequest, "contacts_add_tags", `{"contact_id":%q,"tags":[" "]}`, id)
	f.refuses(fault.InvalidRequest, "contacts_create", `{}`)
	f.refuses(fault.NotFound, "contacts_erase", `{}`)
	if f.dump() != before {
		f.t.Error("a refused call changed a record")
	}
}

func testListing(t *testing.T, f *fixture) {
	for _, args := range []string{
		`{"name":"Åsa","tags":["vip"]}`,
		`{"name":"Bo","tags":["vip2"]}`,
		`{"company":"100% Tea","tags":["a","vip"]}`,
	} {
		f.call("contacts_create", "%s", args)
	}
	for args, want := range map[string]int{`{}`: 3, `{"tag":"vip"}`: 2, `{"tag":"VIP"}`: 0, `{"query":"åS"}`: 1, `{"query":"%"}`: 1} {
		if got := len(f.call("contacts_list", "%s", args).Contacts); got != want {
			t.Errorf("%s: %d contacts, want %d", args, got, want)
		}
	}
	first := f.call("contacts_list", `{"limit":2}`)
	rest := f.call("contacts_list", `{"limit":2,"cursor":%q}`, first.Cursor)
	if len(first.Contacts) != 2 || len(rest.Contacts) != 1 || rest.Cursor != "" {
		t.Errorf("pages: %s then %s", first.Output, rest.Output)
	}
}

func testOpportunities(_ *testing.T, f *fixture) {
	id := f.newContact()
	f.refuses(fault.NotFound, "opportunities_move_stage", `{"contact_id":%q,"stage":"won"}`, id)
	older := f.call("opportunities_create", `{"contact_id":%q,"value":12.5,"currency":"eur"}`, id).
		has(`"stage":"new"`, `"value":12.5`, "EUR").ID
	newer := f.call("opportunities_create", `{"contact_id":%q,"title":"Renewal"}`, id).ID
	f.call("opportunities_move_stage", `{"contact_id":%q,"stage":"Won"}`, id).has(newer, `"stage":"won"`, `"previous_stage":"new"`)
	f.call("opportunities_move_stage", `{"opportunity_id":%q,"stage":"lost"}`, older)
	f.call("contacts_get", `{"contact_id":%q}`, id).has(`"stage":"won"`, `"stage":"lost"`)
	f.refuses(fault.InvalidRequest, "opportunities_move_stage", `{"contact_id":%q,"stage":"done"}`, id)
	f.act(tools.StatusError, session("s"), "move_stage", `{"opportunity_id":%q,"stage":"won"}`, older).has("NOT_FOUND")
}

func testAccounts(t *testing.T, f *fixture) {
	foreign := f.act(tools.StatusOK, tools.Scope{Account: "other", AgentID: "foreign", SessionID: "s"}, "create_opportunity", `{}`)
	owner, _, _ := f.SessionContact(t.Context(), tools.Scope{Account: "other", AgentID: "foreign", SessionID: "s"})
	sandbox, err := f.NewSandboxContact(t.Context(), session("s"), Lead{Name: "Test"})
	f.must(err)
	for name, rest := range map[string]string{
		"contacts_get": ``, "contacts_add_tags": `,"tags":["a"]`, "contacts_remove_tags": `,"tags":["a"]`, "contacts_update": `,"name":"a"`,
		"opportunities_create": ``, "opportunities_move_stage": `,"stage":"won"`, "agent_register_lead_source": `,"source":"a"`,
		"agent_send_email": `,"subject":"a","body":"b"`, "agent_book_meeting": `,"agent_id":"team","slot_id":"a"`,
	} {
		f.refuses(fault.NotFound, name, `{"contact_id":%q%s}`, owner.ID, rest)
		f.refuses(fault.Forbidden, name, `{"contact_id":%q%s}`, sandbox.ID, rest)
	}
	f.refuses(fault.NotFound, "opportunities_move_stage", `{"opportunity_id":%q,"stage":"won"}`, foreign.ID)
	f.refuses(fault.NotFound, "agent_check_availability", `{"agent_id":"foreign"}`)
	f.call("contacts_list", `{}`).has(`"contacts":[]`)
}

func testRaces(t *testing.T, f *fixture) {
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() {
			if _, err := f.ContactForSender(t.Context(), "default", "wa", "15550100", "", "+15550100"); err != nil {
				t.Error(err)
			}
			addTag, _ := f.runner.Native("add_tag")
			got := f.runner.Run(t.Context(), addTag, "c", []byte(`{"tags":["`+string(rune('a'+i))+`"]}`), session("s"))
			if got.Status != tools.StatusOK {
				t.Errorf("%s", got.Output)
			}
		})
	}
	racers.Wait()
	if c, _, _ := f.SessionContact(t.Context(), session("s")); len(c.Tags) != 20 || f.count("contacts") != 2 {
		t.Errorf("%d tags and %d contacts, want 20 and 2", len(c.Tags), f.count("contacts"))
	}
	for _, name := range []string{"Ada\x00", "Someone Else"} {
		c, err := f.ContactForSender(t.Context(), "default", "wa", "15550100", name, "")
		if err != nil || c.Name != "Ada" || c.Phone != "+15550100" {
			t.Errorf("sender = %+v, %v", c, err)
		}
	}
}

func testSessionContact(t *testing.T, f *fixture) {
	known := f.newContact()
	s := session("s")
	f.act(tools.StatusOK, s, "lookup_contact_field", `{}`).has(`"found":false`)
	f.act(tools.StatusError, s, "move_stage", `{"stage":"won"}`)
	f.act(tools.StatusError, s, "add_tag", `{"contact_id":%q,"tags":["a"]}`, known).has("contact_id")
	if _, found, _ := f.SessionContact(t.Context(), s); found {
		t.Error("a read or a refused write made a contact")
	}
	own := f.act(tools.StatusOK, s, "set_contact_field", `{"field":"email","value":"ada@example.com"}`).ID
	f.act(tools.StatusOK, s, "create_opportunity", `{"title":"Mugs"}`).has(own)
	defs := []tools.Definition{{Name: "contact", Type: tools.TypeObjectQuery}, {Name: "opportunities", Type: tools.TypeObjectQuery}}
	offered, _ := f.runner.Resolve(t.Context(), defs, s)
	f.decode(f.runner.Run(t.Context(), offered[0], "c", nil, s)).has(own, `"total":1`)
	f.decode(f.runner.Run(t.Context(), offered[1], "c", []byte(`{"filter":{"stage":"new"}}`), s)).has("Mugs")
	f.decode(f.runner.Run(t.Context(), offered[1], "c", nil, session("other"))).has(`"total":0`)

	forgetSession(t, f, stream.Key{Account: s.Account, Agent: s.AgentID, Session: s.SessionID})
	second := f.act(tools.StatusOK, s, "add_tag", `{"tags":["a"]}`).ID
	f.must(f.ForgetAgent(t.Context(), s.Account, "tea"))
	if c, _, _ := f.SessionContact(t.Context(), s); c.ID != second {
		t.Error("forgetting another agent unlinked the contact")
	}
	f.must(f.ForgetAgent(t.Context(), s.Account, s.AgentID))
	if _, found, _ := f.SessionContact(t.Context(), s); found || own == known || second == own || f.count("contacts") != 3 {
		t.Errorf("a session inherited a contact: %s, %s, %s, %v", known, own, second, found)
	}
}

// forgetSession runs the statements that follow the erasure of a session.
func forgetSession(t *testing.T, f *fixture, key stream.Key) {
	_, err := f.DB.Batch(t.Context(), Forgetting(key))
	f.must(err)
}

func testDryRun(t *testing.T, f *fixture) {
	inbox := f.startMail(nil)
	contact := `"contact_id":"` + f.newContact() + `"`
	f.call("opportunities_create", "{%s}", contact)
	slot := f.call("agent_check_availability", `{"agent_id":"team"}`).Slots[0].ID
	before := f.dump()
	args := map[string]string{
		"agent_register_lead_source": contact + `,"source":"ads"`,
		"agent_send_email":           contact + `,"subject":"a","body":"b"`,
		"agent_transfer_to_human":    `"agent_id":"team","conversation_id":"s"`,
		"agent_schedule_meeting":     `"agent_id":"team","conversation_id":"s"`,
		"agent_book_meeting":         contact + `,"agent_id":"team","slot_id":"` + slot + `"`,
		"contacts_add_tags":          contact + `,"tags":["a"]`,
		"contacts_remove_tags":       contact + `,"tags":["a"]`,
		"opportunities_move_stage":   contact + `,"stage":"won"`,
		"opportunities_create":       contact,
		"contacts_update":            contact + `,"name":"B"`,
		"contacts_create":            `"name":"B"`,
	}
	for _, a := range f.Actions() {
		if !a.Write {
			continue
		}
		if got := f.call(a.Name, `{"dry_run":true,%s}`, args[a.Name]).has(`"simulated":true`); !got.Simulated || got.Say+got.Handoff != "" {
			t.Errorf("%s = %+v", a.Name, got.Result)
		}
	}
	if f.call("contacts_get", `{"dry_run":true,%s}`, contact).Simulated || f.dump() != before || len(inbox) != 0 {
		t.Error("a dry run wrote something, or simulated a read")
	}
}

func testSandbox(t *testing.T, f *fixture) {
	inbox := f.startMail(nil)
	live := f.newContact()
	before := f.dump()
	for _, config := range []Config{f.Config, {}} {
		f.Config = config
		c, err := f.NewSandboxContact(t.Context(), session("s"), Lead{Name: "Test", Company: "Acme", Tags: []string{"old"}})
		f.must(err)
		s := session("s")
		s.Sandbox = true
		s.ContactID = c.ID
		offer := f.act(tools.StatusOK, s, "check_availability", `{}`).has(`"simulated":true`)
		f.act(tools.StatusOK, s, "book_meeting", `{"slot_id":%q}`, offer.Slots[1].ID).has(`"simulated":true`, offer.Slots[1].Start)
		f.act(tools.StatusOK, s, "book_meeting", `{"slot_id":"made up"}`).has(`"simulated":true`, "not offered")
		for _, step := range [][2]string{
			{"add_tag", `{"tags":["hot"]}`},
			{"remove_tag", `{"tags":["old"]}`},
			{"set_contact_field", `{"field":"email","value":"t@example.com"}`},
			{"register_lead_source", `{"source":"ads"}`},
			{"create_opportunity", `{}`},
			{"move_stage", `{"stage":"won"}`},
			{"send_email", `{"subject":"a","body":"b"}`},
			{"transfer_to_human", `{}`},
			{"schedule_meeting", `{}`},
		} {
			external := slices.Contains([]string{"send_email", "transfer_to_human", "schedule_meeting"}, step[0])
			if got := f.act(tools.StatusOK, s, step[0], "%s", step[1]); got.Simulated != external {
				t.Errorf("%s: simulated = %v", step[0], got.Simulated)
			}
		}
		f.act(tools.StatusOK, s, "lookup_contact_field", `{}`).
			has(`"tags":["hot"]`, `"source":"ads"`, `"stage":"won"`, "Acme", `"meetings":[]`)
		s.ContactID = live
		f.act(tools.StatusError, s, "add_tag", `{"tags":["a"]}`).has("real contact")
		s.ContactID = ""
		f.act(tools.StatusOK, s, "create_opportunity", `{}`)
		forgetSession(t, f, stream.Key{Account: "default", Agent: s.AgentID, Session: s.SessionID})
	}
	if after := f.dump(); after != before || len(inbox) != 0 {
		t.Errorf("a sandbox left %d emails and\n%s", len(inbox), after)
	}
}

func TestTheTableAgreesWithDefinitions(t *testing.T) {
	f := newFixture(t, testenv.SQLitePath(t))
	for _, a := range f.Actions() {
		native, ok := f.runner.Native(a.Native)
		if ok != (a.Native != "") || ok && native.Write != a.Write {
			t.Errorf("%s: native %v, write %v", a.Name, ok, native.Write)
		}
		for _, id := range []string{"agent_id", "contact_id", "conversation_id", "dry_run"} {
			if strings.Contains(string(a.NativeSchema), id) {
				t.Errorf("%s lets the model choose %s", a.Native, id)
			}
		}
	}
}

func TestWhatActionsAskOfTheConversation(t *testing.T) {
	f := newFixture(t, testenv.SQLitePath(t))
	toSector := f.call("agent_transfer_to_human", `{"agent_id":"team","conversation_id":"s"}`).has(`"sector":"sales"`)
	toAnyone := f.call("agent_transfer_to_human", `{"agent_id":"solo","conversation_id":"s"}`)
	link := f.act(tools.StatusOK, session("s"), "schedule_meeting", `{"message":"Escolha:"}`)
	if toSector.Handoff != "sales" || toAnyone.Handoff != anyone || link.Say != "Escolha:\n\n<https://cal.example/sales>" {
		t.Errorf("got %q, %q, %q", toSector.Handoff, toAnyone.Handoff, link.Say)
	}
	f.refuses(NotConfigured, "agent_schedule_meeting", `{"agent_id":"solo","conversation_id":"s"}`)
}

func TestKnowledgeSearch(t *testing.T) {
	f := newFixture(t, testenv.SQLitePath(t))
	base := knowledge.New(nil, nil, nil)
	f.Knowledge = base
	for _, id := range []string{"team", "foreign"} {
		f.must(base.MountFS(t.Context(), id, fstest.MapFS{"faqs/returns.md": {Data: []byte("Returns are free for 30 days.")}}))
	}
	f.call("knowledge_search", `{"agent_id":"team","query":"returns","library":"FAQ"}`).has("30 days")
	f.call("knowledge_search", `{"agent_id":"team","query":"returns","library":"cases"}`).has(`"passages":[]`)
	f.refuses(fault.NotFound, "knowledge_search", `{"agent_id":"foreign","query":"returns"}`)
	narrowed := session("s")
	borrowed := session("s")
	narrowed.Documents = []string{}
	borrowed.AgentID = "foreign"
	for _, s := range []tools.Scope{narrowed, borrowed} {
		f.act(tools.StatusOK, s, "knowledge_search", `{"query":"returns"}`).has(`"passages":[]`)
	}
}
