package follow

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/stream"
)

// A lineEncoder is a whole protocol: one line of text for each call.
type lineEncoder struct{ lines []string }

func (e *lineEncoder) add(format string, args ...any) {
	e.lines = append(e.lines, fmt.Sprintf(format, args...))
}

func (e *lineEncoder) Begin(h History) { e.add("begin at %d", h.Seq) }
func (e *lineEncoder) Text(t Text)     { e.add("text %q", t.Delta) }
func (e *lineEncoder) End(r Result)    { e.add("end %q, %s, by %s", r.Outcome, r.State, r.HandledBy) }

func (e *lineEncoder) Snapshot(s Snapshot) {
	e.add("snapshot %q after %q", plainText(s.JSON), plainText(s.Previous))
}

func (e *lineEncoder) Event(event Event) {
	switch event := event.(type) {
	case TurnStarted:
		e.add("started %s", event.TurnID)
	case ToolCall:
		e.add("call %s(%s)", event.Tool, event.Args)
	case ToolResult:
		e.add("result %s(%s) = %s", event.Tool, event.Args, event.Output)
	case Review:
		e.add("review %s(%s), may decide: %t", event.Tool, event.Args, event.MayDecide)
	case Note:
		e.add("note %s", event.Message)
	}
}

const (
	visitor = ""
	viewer  = "viewer"
	editor  = "editor"

	turnID = "t1"
)

// oneAgent stands in for the registry.
type oneAgent struct{ *agent.Agent }

func (a oneAgent) Get(context.Context, string) (*agent.Agent, error) { return a.Agent, nil }

// A fixture is a Follower whose message is stored. The test then writes the turn to
// the log, as another node would, so it needs no Engine and no model.
type fixture struct {
	*Follower
	t       *testing.T
	agent   *agent.Agent
	encoder *lineEncoder
	current *session.Session
	lease   *stream.Lease
}

func newFixture(t *testing.T, user string) *fixture {
	options := stream.Options{Database: testenv.SQLitePath(t), Logger: slog.New(slog.DiscardHandler)}
	log, err := stream.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = log.Close() })

	f := &fixture{
		t:       t,
		agent:   &agent.Agent{ID: "shop", Account: keys.DefaultAccount, Owner: editor, Public: true},
		encoder: new(lineEncoder),
	}
	// Each user's secret is their name.
	users := keys.NewStore(log.DB(), []keys.Configured{{Key: viewer, User: viewer}, {Key: editor, User: editor}})
	service := &Service{Guard: &access.Guard{Keys: users, Agents: oneAgent{f.agent}}, Sessions: session.NewStore(log)}
	service.History = limit.NewHistory(limit.Config{})

	request := Request{Credentials: access.Credentials{Token: user}, AgentID: "shop", SessionID: "0123456789abcdef"}
	f.Follower, err = service.Open(t.Context(), request, Client{Encoder: f.encoder})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)

	f.current = f.Session()
	f.commit(&session.Created{Owner: user, Kind: session.KindLive}, &session.UserMessage{Text: "Hello", MID: "m1"})
	if err := f.followFrom(t.Context(), turn.Receipt{Session: f.current, Input: f.current.Added[1]}); err != nil {
		t.Fatal(err)
	}
	f.wantLines("begin at 2")
	return f
}

func (f *fixture) commit(events ...session.Payload) {
	f.t.Helper()
	current, lease, err := f.service.Sessions.Update(f.t.Context(), f.current, nil, func(tx *session.Tx) error {
		for _, event := range events {
			tx.Add(event)
		}
		return nil
	})
	if err != nil {
		f.t.Fatal(err)
	}
	f.current = current
	if lease != nil {
		f.lease = lease
		f.t.Cleanup(lease.Release)
	}
}

func (f *fixture) startTurn() {
	f.t.Helper()
	f.commit(&session.TurnStarted{TurnID: turnID, Attempt: 1, Through: f.current.Seq})
	f.wantLines("started " + turnID)
}

// The labels of live frames, as turn.Describe reads them.
const (
	uiLabel    = "u" + turnID
	plainLabel = "p" + turnID
)

func snapshotOf(text string) []byte {
	reply := sanitize.NewTurn(sanitize.Policy{}, sanitize.TurnOptions{ID: turnID})
	reply.Say(text)
	return reply.AppendSnapshot(nil)
}

func answer(text string, uiEngine bool) *session.AgentMessage {
	return &session.AgentMessage{
		Report:   session.Report{TurnID: turnID, Outcome: session.OutcomeAnswered},
		Turn:     snapshotOf(text),
		UIEngine: uiEngine,
	}
}

// wantLines pulls, and checks what the Encoder has been given since the last check.
func (f *fixture) wantLines(want ...string) {
	f.t.Helper()
	done, err := f.Pull(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	if !slices.Equal(f.encoder.lines, want) {
		f.t.Fatalf("the encoder got\n%s\nwant\n%s", strings.Join(f.encoder.lines, "\n"), strings.Join(want, "\n"))
	}
	ended := len(want) > 0 && strings.HasPrefix(want[len(want)-1], "end ")
	if done != ended {
		f.t.Fatalf("Pull reported done = %t, want %t", done, ended)
	}
	f.encoder.lines = nil
}

// wantFailure pulls, and returns the error's message.
func (f *fixture) wantFailure(code fault.Code) string {
	f.t.Helper()
	_, err := f.Pull(f.t.Context())
	if !fault.Is(err, code) || len(f.encoder.lines) > 0 {
		f.t.Fatalf("got %v and the lines %q, want only %s", err, f.encoder.lines, code)
	}
	return err.Error()
}

const endAnswered = `end "answered", awaiting_input, by bot`

func TestASlowClientGetsOnlyTheNewestSnapshot(t *testing.T) {
	f := newFixture(t, visitor)
	f.startTurn()

	f.lease.Publish(uiLabel, snapshotOf("We"))
	f.wantLines(`snapshot "We" after ""`)
	f.wantLines()

	f.lease.Publish(uiLabel, snapshotOf("We open"))
	f.lease.Publish(uiLabel, snapshotOf("We open at nine"))
	f.wantLines(`snapshot "We open at nine" after "We"`)

	f.commit(answer("We open at nine", true))
	f.wantLines(endAnswered) // the stored turn adds nothing
}

func TestDeltasAddUpToTheStoredText(t *testing.T) {
	f := newFixture(t, visitor)
	f.startTurn()

	f.lease.Publish(plainLabel, snapshotOf("We open"))
	f.wantLines(`text "We open"`)

	f.commit(answer("We open at nine", false))
	f.wantLines(`text " at nine"`, endAnswered)
}

func TestASecondAttemptFailsOnceTextHasBeenSent(t *testing.T) {
	f := newFixture(t, visitor)
	f.startTurn()
	f.lease.Publish(plainLabel, snapshotOf("We open"))
	f.wantLines(`text "We open"`)

	f.commit(&session.TurnStarted{TurnID: turnID, Attempt: 2})
	f.wantFailure(fault.Restarting)
}

func TestAnEncoderGetsOnlyWhatItsCallerMaySee(t *testing.T) {
	const endInReview = `end "review", awaiting_review, by bot`
	for user, want := range map[string][]string{
		visitor: {"result stock() = ", "review refund(), may decide: false", endInReview},
		viewer: {
			"call stock(1)", "result stock(1) = 2", "call refund(3)",
			"review refund(3), may decide: false", endInReview,
		},
		editor: {
			"call stock(1)", "result stock(1) = 2", "call refund(3)", "note slow",
			"review refund(3), may decide: true", endInReview,
		},
	} {
		t.Run("user="+user, func(t *testing.T) {
			f := newFixture(t, user)
			f.startTurn()
			report := session.Report{TurnID: turnID, Outcome: session.OutcomeReview, Notes: []string{"slow"}}
			f.commit(
				&session.ToolCall{CallID: "c1", Tool: "stock", Args: []byte("1")},
				&session.ToolResult{CallID: "c1", Tool: "stock", Output: []byte("2")},
				&session.ToolCall{CallID: "c2", Tool: "refund", Args: []byte("3")},
				&session.ReviewRequest{CallID: "c2", Tool: "refund", Args: []byte("3")},
				&session.TurnEnded{Report: report},
			)
			f.wantLines(want...)
		})
	}
}

func TestOnlyAnEditorReadsAProvidersError(t *testing.T) {
	for _, user := range []string{visitor, viewer, editor} {
		f := newFixture(t, user)
		f.startTurn()
		f.commit(&session.Failure{TurnID: turnID, Code: fault.ModelError, Message: "no credit left"})

		message := f.wantFailure(fault.ModelError)
		if strings.Contains(message, "no credit left") != (user == editor) {
			t.Errorf("the user %q was told %q", user, message)
		}
	}
}

func TestATakeoverEndsTheRequestWithoutATurn(t *testing.T) {
	f := newFixture(t, visitor)
	f.commit(&session.Takeover{By: editor})
	f.wantLines(`end "", awaiting_input, by human`)
}

func TestACallerWhoLosesTheAgentGetsNoMore(t *testing.T) {
	f := newFixture(t, viewer)
	f.startTurn()

	f.agent.Public = false
	f.Recheck(t.Context(), f.service.Guard)
	f.commit(answer("We open at nine", true))
	f.wantFailure(fault.NotFound)
}

type closeCounter struct {
	source
	closes int
}

func (c *closeCounter) Close() { c.closes++ }

func TestAFailedStepClosesTheFollower(t *testing.T) {
	subscription := &closeCounter{}
	f := &Follower{source: subscription}
	succeeded := f.CloseOnFailure(func() error { return nil })
	failed := f.CloseOnFailure(func() error { return context.Canceled })
	panicked := fault.CatchPanic(func() { _ = f.CloseOnFailure(func() error { panic("a bug") }) })
	if succeeded != nil || failed == nil || panicked == nil || subscription.closes != 2 {
		t.Errorf("got %v, %v and %v, with %d closes", succeeded, failed, panicked, subscription.closes)
	}
}
