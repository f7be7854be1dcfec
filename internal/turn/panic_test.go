package turn

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/sanitize"
)

// brokenOutput panics in the sanitizer at any link, and on publishing a snapshot that holds "boom".
func brokenOutput(abort func(error)) *output {
	policy := sanitize.Policy{
		Channel:  sanitize.ChannelOf(""),
		Fallback: "See [our help](https://shop.example/help).",
		Grounded: func(string) bool { panic("in a sanitizer") },
	}
	return &output{
		interval: 10 * time.Millisecond,
		abort:    abort,
		turn:     sanitize.NewTurn(policy, sanitize.TurnOptions{ID: "t1", Plain: true}),
		publish: func(snapshot []byte) {
			if strings.Contains(string(snapshot), "boom") {
				panic("in a snapshot")
			}
		},
	}
}

func TestAPanicOnAnotherGoroutineStopsTheRun(t *testing.T) {
	flushers := map[string]func(*output){
		"timer":      (*output).onFlushTimer,
		"connection": func(o *output) { o.readDelay() },
	}
	for name, flush := range flushers {
		ctx, abort := context.WithCancelCause(t.Context())
		o := brokenOutput(abort)
		o.write("So far ")
		o.streaming = true
		o.batching = true
		o.firstAt = time.Unix(1, 0)
		o.nextAt = time.Unix(1, 0)
		o.write("boom ")
		o.flushTimer = time.NewTimer(time.Hour)
		o.timerSet = true
		go flush(o)
		<-ctx.Done()
		o.write("and more ")
		snapshot, _ := o.close((*sanitize.Turn).Finish)
		if o.failure() == nil || strings.Contains(string(snapshot), "more") {
			t.Errorf("%s: the turn went on to %s, with %v", name, snapshot, o.failure())
		}
	}
}

// A memoryJournal keeps a run's events, and panics on a number of its commits.
type memoryJournal struct {
	panics atomic.Int32
	events []session.Payload
}

func (j *memoryJournal) commit(base *session.Session, decide func(*session.Tx) error) (*session.Session, error) {
	if j.panics.Add(-1) >= 0 {
		panic("in a commit")
	}
	s, err := base.Simulate(decide)
	for _, e := range s.Added {
		j.events = append(j.events, e.Payload)
	}
	return s, err
}

func (*memoryJournal) publish(string, []byte)   {}
func (*memoryJournal) context() context.Context { return context.Background() }

func TestAPanicAtTheEndFailsOnlyThatTurn(t *testing.T) {
	observer, err := telemetry.Open(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer observer.Close()
	runs := runFactory{options: Options{Telemetry: observer, Logger: slog.New(slog.DiscardHandler)}, halted: t.Context()}
	for _, c := range []struct {
		name   string
		text   string
		panics int32
		shown  string
		failed bool
	}{
		{name: "a sanitizer", text: "[this](https://shop.example/a) ", shown: "See ", failed: true},
		{name: "the sanitizing of the fallback message", failed: true},
		{name: "the last commit", text: "Hello", panics: 1, failed: true},
		{name: "every commit", text: "Hello", panics: 2},
	} {
		journal := &memoryJournal{}
		journal.panics.Store(c.panics)
		r := runs.newRun(&session.Session{}, journal, allowance{})
		ctx, abort := context.WithCancelCause(t.Context())
		r.writer.answered = true
		r.writer.output = brokenOutput(abort)
		r.writer.output.write(c.shown)
		r.writer.output.write(c.text)
		r.finish(ctx, telemetry.Span{}, nil)

		failed := slices.ContainsFunc(journal.events, func(event session.Payload) bool {
			failure, ok := event.(*session.Failure)
			return ok && failure.Code == fault.Internal
		})
		if failed != c.failed {
			t.Errorf("%s: the events are %v", c.name, journal.events)
		}
		if c.shown != "" && !strings.Contains(string(journal.events[0].(*session.AgentMessage).Turn), "See") {
			t.Errorf("%s: what was shown is lost", c.name)
		}
	}
}
