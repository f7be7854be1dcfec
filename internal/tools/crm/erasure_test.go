package crm

import (
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/stream"
)

// An erasureFixture is a Service on one node, whose sessions another node erases.
type erasureFixture struct {
	*fixture
	other *stream.Log
}

// sessionWrites are the native actions that tie something to a session which has nothing yet.
var sessionWrites = map[string]string{
	"add_tag":              `{"tags":["a"]}`,
	"check_availability":   `{}`,
	"create_opportunity":   `{}`,
	"register_lead_source": `{"source":"ads"}`,
	"remove_tag":           `{"tags":["a"]}`,
	"set_contact_field":    `{"field":"name","value":"Ada"}`,
}

func TestErasure(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		for name, test := range map[string]func(*testing.T, erasureFixture){
			"a late call stores nothing":             testLateCall,
			"a late call leaves a new session alone": testLateCallAndNewSession,
			"a write under way is erased too":        testWriteUnderWay,
			"a write and an erasure start together":  testWriteRacesErasure,
		} {
			t.Run(name, func(t *testing.T) {
				database := fresh(t)
				f := erasureFixture{fixture: newFixture(t, database), other: openLog(t, database)}
				f.Sessions = openLog(t, database)
				test(t, f)
			})
		}
	})
}

func openLog(t *testing.T, database string) *stream.Log {
	log, err := stream.Open(t.Context(), stream.Options{Database: database, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })
	return log
}

// create stores a session, and returns the scope of its calls.
func (f erasureFixture) create(id string) (stream.Head, tools.Scope) {
	scope := session(id)
	head := f.commit(stream.Head{Key: stream.Key{Account: scope.Account, Agent: scope.AgentID, Session: id}})
	scope.HeadID = head.ID
	return head, scope
}

func (f erasureFixture) commit(base stream.Head) stream.Head {
	head, _, err := f.other.Append(base, stream.Commit{Events: []stream.Draft{{Type: "note", Data: []byte("{}")}}})
	if err != nil {
		f.t.Error(err)
	}
	return head
}

func (f erasureFixture) erase(head stream.Head) {
	if err := f.other.Erase(f.t.Context(), head, Forgetting); err != nil {
		f.t.Error(err)
	}
}

func (f erasureFixture) wantNoTies(after string) {
	f.t.Helper()
	for _, rows := range []string{"contacts WHERE origin IS NOT NULL", "slots", "assignments"} {
		if f.count(rows) > 0 {
			f.t.Fatalf("after %s, the erasure left %s:\n%s", after, rows, f.dump())
		}
	}
}

// wantRefusals holds that each call is refused because its session is gone, and changes nothing.
func (f erasureFixture) wantRefusals(scope tools.Scope, calls map[string]string) {
	f.t.Helper()
	before := f.dump()
	for name, args := range calls {
		f.act(tools.StatusError, scope, name, "%s", args).has("NOT_FOUND", "erased")
	}
	if after := f.dump(); after != before {
		f.t.Errorf("the records were\n%s\nand are\n%s", before, after)
	}
}

func testLateCall(_ *testing.T, f erasureFixture) {
	head, scope := f.create("s")
	f.erase(head)
	f.wantRefusals(scope, sessionWrites)

	scope.Sandbox = true
	f.wantRefusals(scope, map[string]string{"add_tag": sessionWrites["add_tag"]})
}

func testLateCallAndNewSession(t *testing.T, f erasureFixture) {
	inbox := f.startMail(nil)
	head, erased := f.create("s")
	f.erase(head)

	_, later := f.create("s")
	f.act(tools.StatusOK, later, "set_contact_field", `{"field":"email","value":"bo@example.com"}`)
	f.act(tools.StatusOK, later, "create_opportunity", `{}`)
	slot := f.act(tools.StatusOK, later, "check_availability", `{}`).Slots[0].ID

	f.wantRefusals(erased, sessionWrites)
	f.wantRefusals(erased, map[string]string{
		"book_meeting": `{"slot_id":"` + slot + `"}`,
		"move_stage":   `{"stage":"won"}`,
		"send_email":   `{"subject":"a","body":"b"}`,
	})
	if len(inbox) > 0 {
		t.Error("the later session's contact got the erased session's email")
	}
}

// testWriteUnderWay erases the session when the write reads the clock, which these do inside their transaction.
func testWriteUnderWay(_ *testing.T, f erasureFixture) {
	for _, name := range []string{"add_tag", "check_availability"} {
		head, scope := f.create(name)
		erased := make(chan struct{})
		f.now = sync.OnceValue(func() time.Time {
			if f.DB.Postgres() {
				f.commit(head) // which must not wait for the write
			}
			go func() {
				f.erase(head)
				close(erased)
			}()
			// An erasure that does not wait for the write has the time to finish.
			select {
			case <-erased:
			case <-time.After(200 * time.Millisecond):
			}
			return f.clock
		})

		f.act(tools.StatusOK, scope, name, "%s", sessionWrites[name])
		<-erased
		f.wantNoTies(name)
	}
}

func testWriteRacesErasure(t *testing.T, f erasureFixture) {
	for round := range 5 {
		for name, args := range sessionWrites {
			head, scope := f.create(name + strconv.Itoa(round))
			native, _ := f.runner.Native(name)

			var racing sync.WaitGroup
			racing.Go(func() { f.erase(head) })
			result := f.runner.Run(t.Context(), native, "call", []byte(args), scope)
			racing.Wait()

			if result.Status != tools.StatusOK {
				f.decode(result).has("NOT_FOUND", "erased")
			}
			f.wantNoTies(name)
		}
	}
}
