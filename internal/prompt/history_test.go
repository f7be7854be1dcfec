package prompt

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/model"
	"github.com/turnway/turnway/internal/model/modeltest"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/session/sessiontest"
)

// randomHistory has a window that starts anywhere in a log, and a turn that
// answers "the question".
func randomHistory(seed uint64) History {
	random := rand.New(rand.NewPCG(seed, 0))
	log := sessiontest.Log(random, 60)
	log = append(log[random.IntN(len(log)):], &session.UserMessage{Text: "the question"}, &session.TurnStarted{TurnID: "now", Attempt: 1, Through: 1})
	h := History{TurnID: "now", UIEngine: random.IntN(2) == 0, Tokens: random.IntN(1500)}
	for i, event := range log {
		h.Window = append(h.Window, session.Entry{Seq: int64(i + 1), Payload: event})
	}
	return h
}

func TestAnyLogGivesAHistoryThatProvidersAccept(t *testing.T) {
	mock := modeltest.Start(t)
	roles, err := model.NewRoles(map[string]model.Config{"default": mock.Config(), "anthropic": mock.AnthropicConfig()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer roles.Close()
	mock.Handle(func(modeltest.Request) modeltest.Reply { return modeltest.Tokens("ok") })
	for seed := range uint64(150) {
		h := randomHistory(seed)
		if seed%2 == 0 { // a window that ends anywhere, too
			h.Window = h.Window[:int(seed)%len(h.Window)]
		}
		for _, role := range roles.Names() {
			provider, _ := roles.Provider(role)
			if _, err := provider.Stream(t.Context(), &model.Request{Messages: h.Messages()}, func(string) {}); err != nil {
				t.Fatalf("seed %d, %s: %v", seed, role, err)
			}
		}
	}
}

func TestTrimmingDropsOnlyTheOldest(t *testing.T) {
	trimmed := 0
	for seed := range uint64(500) {
		h := randomHistory(seed)
		kept := h.Messages()
		h.Tokens = 1 << 30
		all := h.Messages()
		if !reflect.DeepEqual(kept, all[len(all)-len(kept):]) || kept[len(kept)-1].Text != "the question" {
			t.Fatalf("seed %d: kept %+v\nof %+v", seed, kept, all)
		}
		if len(kept) < len(all) {
			trimmed++
		}
		for _, m := range all {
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
		h.Window = slices.Insert(h.Window, len(h.Window)-2, session.Entry{Payload: &session.TurnStarted{TurnID: "before", Attempt: 1, Through: 1}})
		if messages := h.Messages(); len(messages) > 1 && block(messages).tokens() > h.Tokens {
			t.Fatalf("seed %d: %d tokens for a budget of %d", seed, block(messages).tokens(), h.Tokens)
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
		for _, m := range h.Messages() {
			if m.Role == model.RoleUser && !strings.HasPrefix(m.Text, "(") {
				told = append(told, m.Text)
			}
		}
		if !slices.Equal(said, told) {
			t.Fatalf("seed %d: said %q, told %q", seed, said, told)
		}
	}
}
