package mcp_test

import (
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// One node reserves times for a session while another erases it. A lock on the calendars holds the first in mid-write.
func TestTimesReservedDuringAnErasureAreReleased(t *testing.T) {
	t.Parallel()
	postgres := testenv.StartPostgres(t)
	for name, reserve := range map[string]func(*fixture){
		"over MCP": func(f *fixture) {
			f.try("agent_check_availability", object{"agent_id": "sales", "conversation_id": "chat"})
		},
		"in a turn": func(f *fixture) {
			f.model.Script(modeltest.Call("check_availability", `{}`))
			f.try(interact, object{"agentId": "sales", "convoId": "chat", "prompt": "When?"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(s *gt.Setup) { s.Database = postgres.NewDatabase(t) })
			other := gt.Start(t, f.setup)
			f.converse("chat")

			database := f.database()
			count := func(rows string) (n int) {
				_, err := database.Row(t.Context(), "SELECT count(*) FROM "+rows, nil, &n)
				must(t, err)
				return n
			}
			const waiting = "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"

			blocker, err := pgx.Connect(t.Context(), f.setup.Database)
			must(t, err)
			defer blocker.Close(t.Context())
			_, err = blocker.Exec(t.Context(), "BEGIN; LOCK TABLE calendars IN EXCLUSIVE MODE")
			must(t, err)

			var calls sync.WaitGroup
			calls.Go(func() { reserve(f) })
			testenv.Eventually(t, "the write to begin", func() bool { return count(waiting) == 1 })
			calls.Go(func() { other.API(t, gt.KeyOf("ana"), "DELETE /sales/sessions/chat", nil) })
			testenv.Eventually(t, "the erasure to wait or end", func() bool { return count(waiting) == 2 || count("sessions") == 0 })
			_, err = blocker.Exec(t.Context(), "ROLLBACK")
			must(t, err)
			calls.Wait()

			if count("rotations") != 1 || count("sessions")+count("slots")+count("assignments") > 0 {
				t.Errorf("want the write done and then erased, and have:\n%s", f.dump())
			}
		})
	}
}
