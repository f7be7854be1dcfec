package gateway_test

import (
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestShutdownsDoNotUseUpATurnsAttempts(t *testing.T) {
	t.Parallel()
	const shutdowns = 4
	s := setup(t, gt.Object{"shutdownGrace": "1ms"}, nil)
	s.Database = testenv.SQLitePath(t)
	var gates []*modeltest.Gate
	for range shutdowns {
		gate := modeltest.NewGate()
		gates = append(gates, gate)
		s.Model.Script(modeltest.Wait(gate).Text("Too late."))
	}

	request := message("a", withMID("only"))
	n := gt.Start(t, s)
	n.Dial(t, "/interact", ana, request).Until("sync_chat_history")
	for _, gate := range gates {
		gate.AwaitReached(t)
		if err := n.Gateway.Shutdown(t.Context()); err != nil {
			t.Fatal(err)
		}
		n = gt.Start(t, s)
	}

	wantAnswer(t, n.Interact(t, ana, request))
	starts := gt.OfType(n.Events(t, ana, "support", "a-long-conversation-a"), "turn_started")
	if last := starts[len(starts)-1]; last.Int("data.attempt") != shutdowns+1 || last.Int("data.handovers") != shutdowns {
		t.Errorf("the last attempt is %s", last)
	}
}
