package session_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/session/sessiontest"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sameState(a, b session.State) bool {
	a.Calls = append([]session.Call(nil), a.Calls...)
	b.Calls = append([]session.Call(nil), b.Calls...)
	return reflect.DeepEqual(a, b)
}

func TestCheckpointEqualsTheFoldFromTheFirstEvent(t *testing.T) {
	ctx := t.Context()
	log, err := stream.Open(ctx, stream.Options{Database: testenv.SQLitePath(t)})
	check(t, err)
	defer func() { check(t, log.Close()) }()
	store := session.NewStore(log)
	for seed := range uint64(25) {
		key := stream.Key{Account: "shop", Agent: "support", Session: fmt.Sprint(seed)}
		s, err := store.Load(ctx, key)
		check(t, err)
		for events := range slices.Chunk(sessiontest.Log(rand.New(rand.NewPCG(seed, 0)), 100), 7) {
			written, lease, err := store.Update(ctx, s, nil, func(tx *session.Tx) error {
				for _, event := range events {
					tx.Add(event)
				}
				return nil
			})
			check(t, err)
			lease.Release()
			s, err = store.Load(ctx, key)
			check(t, err)
			bare := s.Head
			bare.Checkpoint = nil
			folded, err := store.At(ctx, bare)
			check(t, err)
			if !sameState(s.State, folded.State) || !sameState(written.State, folded.State) {
				t.Fatalf("seed %d:\nwritten %+v\n loaded %+v\n folded %+v", seed, written.State, s.State, folded.State)
			}
		}
	}
}

func TestApplyLeavesCopiesAlone(t *testing.T) {
	for seed := range uint64(50) {
		var s session.State
		for i, event := range sessiontest.Log(rand.New(rand.NewPCG(seed, 0)), 100) {
			earlier := s
			before, _ := json.Marshal(earlier)
			s.Apply(session.Entry{Seq: int64(i + 1), Payload: event})
			if after, _ := json.Marshal(earlier); string(after) != string(before) {
				t.Fatalf("seed %d: %T changed a copy from\n%s to\n%s", seed, event, before, after)
			}
		}
	}
}

func TestTimersStopUntilTheUserWrites(t *testing.T) {
	var s session.State
	apply := func(events ...session.Payload) {
		for _, event := range events {
			s.Apply(session.Entry{Seq: s.Seq + 1, Payload: event})
		}
	}
	waitAfter := func(input session.Payload) {
		apply(input, &session.TurnStarted{TurnID: "t", Attempt: 1, Through: s.Seq + 1},
			&session.NodeEntered{
				NodeID: "wait",
				Waits:  true,
				Until:  time.Unix(1, 0),
			}, &session.TurnEnded{Report: session.Report{TurnID: "t"}})
	}
	for range 2 {
		fired := 0
		for waitAfter(&session.UserMessage{Text: "hi"}); s.TimerRuns() && fired < 1000; fired++ {
			waitAfter(&session.Trigger{Name: session.TriggerTimer})
		}
		if wake := s.WakeAt(time.Now()); fired != 100 || !wake.IsZero() {
			t.Errorf("%d timers fired, and the next wake is at %v; want 100 and none", fired, wake)
		}
	}
}
