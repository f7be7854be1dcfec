package prompt

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models/modeltest"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/session/sessiontest"
)

// randomHistory has a window that starts anywhere in a log, and a turn that
// answers "the question".
func randomHistory(seed uint64) History {
	random := rand.New(rand.NewPCG(seed, 0))
	log := sessiontest.Log(random, 60)
	log = log[random.IntN(len(log)):]
	log = append(log, &session.UserMessage{Text: "the question"}, &session.TurnStarted{TurnID: "now", Attempt: 1, Through: 1})
	h := History{TurnID: "now", UIEngine: random.IntN(2) == 0, Tokens: random.IntN(1500)}
	for i, event := range log {
		h.Window = append(h.Window, session.Entry{Seq: int64(i + 1), Payload: event})
	}
	return h
}

func messages(h History) []model.Message { return Prompt{History: h}.Request(0).Messages }

func tokens(messages []model.Message) int { return block{messages: messages}.tokens() }

// sameOrClipped allows for a result that has been shortened.
func sameOrClipped(got, whole model.Message) bool {
	if head, _, clipped := strings.Cut(got.Text, "\n[… This result"); clipped && strings.HasPrefix(whole.Text, head) {
		got.Text = whole.Text
	}
	return reflect.DeepEqual(got, whole)
}

func TestAnyLogGivesAHistoryThatProvidersAccept(t *testing.T) {
	mock := modeltest.Start(t)
	roles := modeltest.Open(t, map[string]modeltest.Role{
		"default":   mock.Config(),
		"responses": mock.ResponsesConfig(),
		"anthropic": mock.AnthropicConfig(),
	})
	mock.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Tokens("ok") })
	for seed := range uint64(150) {
		h := randomHistory(seed)
		if seed%2 == 0 { // a window that ends anywhere, too
			h.Window = h.Window[:int(seed)%len(h.Window)]
		}
		p := Prompt{History: h}
		if guesses := p.TextGuesses(&model.Refusal{NamesMessages: true}); seed%3 == 0 && len(guesses) > 0 {
			p = p.Without(guesses[int(seed/3)%len(guesses)])
		}
		for _, role := range roles.Names() {
			if _, err := roles.Chain(role)[0].Stream(t.Context(), p.Request(0), func(string) {}); err != nil {
				t.Fatalf("seed %d, %s: %v", seed, role, err)
			}
		}
	}
}

func TestTrimmingDropsOnlyTheOldest(t *testing.T) {
	trimmed := 0
	for seed := range uint64(500) {
		h := randomHistory(seed)
		kept := messages(h)
		h.Tokens = 1 << 30
		all := messages(h)
		if !slices.EqualFunc(kept, all[len(all)-len(kept):], sameOrClipped) || kept[len(kept)-1].Text != "the question" {
			t.Fatalf("seed %d: kept %+v\nof %+v", seed, kept, all)
		}
		if len(kept) < len(all) {
			trimmed++
		}
		for _, m := range slices.Concat(all, kept) {
			if m.Role == model.RoleTool && strings.Count(m.Text, "</untrusted>") != 1 {
				t.Fatalf("seed %d: an output closes its delimiter: %s", seed, m.Text)
			}
		}
	}
	if trimmed < 100 {
		t.Errorf("only %d histories were trimmed", trimmed)
	}
}

func TestHistoryKeepsToItsBudget(t *testing.T) {
	for seed := range uint64(500) {
		h := randomHistory(seed)
		// With nothing waiting and no review to go on from, only the question must stay.
		before := session.Entry{Payload: &session.TurnStarted{TurnID: "before", Attempt: 1, Through: 1}}
		h.Window = slices.Insert(h.Window, len(h.Window)-2, before)
		if kept := messages(h); len(kept) > 1 && tokens(kept) > h.Tokens {
			t.Fatalf("seed %d: %d tokens for a budget of %d", seed, tokens(kept), h.Tokens)
		}
	}
}

func TestEveryUserMessageIsToldOnceAndInOrder(t *testing.T) {
	for seed := range uint64(500) {
		h := randomHistory(seed)
		h.Tokens = 1 << 30
		var said, told []string
		for _, e := range h.Window {
			if m, ok := e.Payload.(*session.UserMessage); ok {
				said = append(said, m.Text)
			}
		}
		for _, m := range messages(h) {
			if m.Role == model.RoleUser && !strings.HasPrefix(m.Text, "(") {
				told = append(told, m.Text)
			}
		}
		if !slices.Equal(said, told) {
			t.Fatalf("seed %d: said %q, told %q", seed, said, told)
		}
	}
}
