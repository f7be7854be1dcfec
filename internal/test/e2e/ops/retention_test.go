//go:build unix

package ops

import (
	"slices"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestRetention(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		mock := modeltest.Start(t)
		gate := modeltest.NewGate()
		setup := gt.Setup{Database: fresh(t), Model: mock, Config: object{"keys": []object{gt.User("ana")}, "agents": []object{
			{"id": "shop", "owner": "ana", "tools": []object{{"name": "add_tag", "type": "action", "native": "add_tag"}}},
			{"id": "reminds", "owner": "ana", "nodes": []object{
				{"id": "start", "type": "start", "childrenNodes": []object{{"nodeId": "wait"}}},
				{
					"id":            "wait",
					"type":          "wait",
					"message":       "Take your time.",
					"timeout":       "24h",
					"childrenNodes": []object{{"nodeId": "end", "condition": "timeout"}},
				},
				{"id": "end", "type": "end"},
			}},
		}}}
		n := gt.Start(t, setup)
		d := testenv.OpenDB(t, setup.Database)
		tag := modeltest.Call("add_tag", `{"tags":["a"]}`)
		mock.Script(tag, modeltest.Text("Tagged."), tag, modeltest.Text("Still ").Wait(gate).Text("here."))
		n.Interact(t, ana, ask("shop", "idle", "Tag me"))
		watcher := n.Watch(t, ana, "shop", "idle")
		n.Must(t, ana, "POST /shop/sessions/idle/toolCalls/"+watcher.Until("review_request").Text("event.data.callId")+"/confirm", nil)
		testenv.Eventually(t, "the end of the turn", func() bool {
			events := n.Events(t, ana, "shop", "idle")
			return gt.TextOf(events[len(events)-1].Get("data.turn")) == "Tagged."
		})
		n.Interact(t, ana, ask("shop", "review", "Tag me"))
		running := n.Dial(t, "/interact", ana, ask("shop", "running", "Hello"))
		gate.AwaitReached(t)
		n.Interact(t, ana, ask("reminds", "timer", "Hello"))
		for _, name := range []string{"undelivered", "recent"} {
			n.Interact(t, ana, ask("shop", name, "Hello"))
		}
		change := func(statement string) {
			_, err := d.Exec(t.Context(), statement)
			must(t, err)
		}
		change(`INSERT INTO outbox (session, seq, due_at) SELECT id, seq, 9000000000000 FROM sessions WHERE name = 'undelivered'`)
		n.Interact(t, ana, ask("shop", "last", "Hello"))

		// The second node's retention passes for every session above, but "recent" is dated
		// as if it had been written to since.
		change(`UPDATE sessions SET updated_at = updated_at + 3600000 WHERE name = 'recent'`)
		count := func(query string) (rows int) {
			_, err := d.Row(t.Context(), `SELECT count(*) FROM `+query, nil, &rows)
			must(t, err)
			return rows
		}
		if count(`sessions`) != 7 || count(`contacts WHERE origin IS NOT NULL`) != 1 {
			t.Fatal("without a retention, every session and the contact's link should be there")
		}
		setup.Config["retention"] = "1s"
		expiring := gt.Start(t, setup)
		testenv.Eventually(t, "the idle sessions to go", func() bool { return count(`sessions WHERE name IN ('idle', 'last')`) == 0 })
		must(t, expiring.Gateway.Shutdown(t.Context()))

		kept := column(t, connect(t, setup.Database), `SELECT name FROM sessions ORDER BY name`)
		if want := []string{"recent", "review", "running", "timer", "undelivered"}; !slices.Equal(kept, want) {
			t.Errorf("kept %v, want %v", kept, want)
		}
		for query, want := range map[string]int{
			`events WHERE session NOT IN (SELECT id FROM sessions)`: 0, `event_tags WHERE session NOT IN (SELECT id FROM sessions)`: 0,
			`contacts WHERE origin IS NOT NULL`: 0, `contacts`: 1,
		} {
			if got := count(query); got != want {
				t.Errorf("%d of %s, want %d", got, query, want)
			}
		}
		gate.Release()
		if running.Drain().Reply() != "Still here." {
			t.Errorf("the running turn ended with %v", running.Frames)
		}
	})
}

func TestASessionStaysIfTheCRMCannotForgetIt(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		setup := gt.Setup{Database: fresh(t), Model: modeltest.Start(t), Config: object{
			"keys": []object{gt.User("ana")}, "agents": []object{{"id": "shop", "owner": "ana"}},
		}}
		n := gt.Start(t, setup)
		n.Interact(t, ana, ask("shop", "mine", "Hello"))
		_, err := testenv.OpenDB(t, setup.Database).Exec(t.Context(), `DROP TABLE assignments`)
		must(t, err)
		if got := n.API(t, ana, "DELETE /shop/sessions/mine", nil); got.Status < 500 {
			t.Errorf("the erasure gave %+v", got)
		}
		if len(n.Events(t, ana, "shop", "mine")) == 0 {
			t.Error("the session is gone, and its id free")
		}
	})
}
