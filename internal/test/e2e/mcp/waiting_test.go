package mcp_test

import (
	"sync"
	"testing"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestARevokedKeyStopsItsScript(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	gate := modeltest.NewGate()
	made := f.node.Must(t, gt.KeyOf("ana"), "POST /keys", object{"user": "ci", "admin": true, "scopes": keys.AllScopes()})
	ci := connectOver(t, overHTTP(f.node, made.Text("key")), nil)
	f.model.Script(modeltest.Wait(gate).Text("One."))
	var calling sync.WaitGroup
	calling.Go(func() {
		steps := list{object{"message": "1"}, object{"message": "2"}}
		ci.refuses("UNAUTHORIZED", autoTest, object{"agent_id": "rich", "chats": list{object{"steps": steps}}})
	})
	gate.AwaitReached(t)
	f.node.Must(t, gt.KeyOf("ana"), "DELETE /keys/"+made.Text("id"), nil)
	gate.Release()
	calling.Wait()
	if requests := len(f.model.Requests()); requests != 1 {
		t.Errorf("the model was asked %d times", requests)
	}
}

func TestAWaitingCallIsToldOfAShutdown(t *testing.T) {
	t.Parallel()
	f := newFixture(t, func(s *gt.Setup) { s.Config["shutdownGrace"] = "1s" })
	gate := modeltest.NewGate()
	f.model.Script(modeltest.Wait(gate).Text("Never."))
	chat := f.startChat("rich")
	var calling sync.WaitGroup
	calling.Go(func() { f.refuses("RESTARTING", chatSend, object{"session_id": chat, "message": "hi"}) })
	gate.AwaitReached(t)
	must(t, f.node.Gateway.Shutdown(t.Context()))
	calling.Wait()
}
