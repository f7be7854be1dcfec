package models_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
)

// A streamFunc is a provider that does none of the gateway's work.
type streamFunc func(context.Context, model.Output) (model.Reply, error)

func (streamFunc) Name() string { return "own" }

func (f streamFunc) Stream(ctx context.Context, _ *model.Request, out model.Output) (model.Reply, error) {
	return f(ctx, out)
}

func rolesOf(role, section string, factory model.Factory) (*models.Roles, error) {
	config := models.Config{
		Provider: "own",
		Rest: func(into any) error {
			return strictjson.DecodeRest([]byte(section), reflect.TypeFor[models.Config](), into)
		},
	}
	return models.NewRoles(map[string]models.Config{role: config}, models.Factories{"own": factory}, "")
}

func always(p model.Provider) model.Factory {
	return func(model.Config) (model.Provider, error) { return p, nil }
}

func roleOf(t *testing.T, stream streamFunc) *models.Role {
	t.Helper()
	roles, err := rolesOf("default", `{}`, always(stream))
	if err != nil {
		t.Fatal(err)
	}
	return roles.Chain("")[0]
}

func TestAFactorysErrorsNameTheirKey(t *testing.T) {
	picky := func(c model.Config) (model.Provider, error) {
		var own struct {
			Region string `json:"region"`
		}
		if err := c.Decode(&own); err != nil {
			return nil, err
		}
		return nil, &model.ConfigError{Key: "region", Reason: "must be eu, not " + own.Region}
	}
	failing := func(model.Config) (model.Provider, error) { return nil, errors.New("no licence") }
	for _, c := range []struct {
		section string
		factory model.Factory
		want    string
	}{
		{`{"region":"us"}`, picky, "models.a.region: must be eu, not us"},
		{`{"region":1}`, picky, "models.a.region: must be text"},
		{`{"zone":"eu"}`, picky, "models.a.zone: unknown key; the keys here are fallback, idleTimeout, provider, region"},
		{`{"region":"eu"}`, always(streamFunc(nil)), "models.a.region: unknown key"},
		{`{}`, failing, "models.a: no licence"},
		{`{}`, always(nil), "returned no Provider"},
	} {
		_, err := rolesOf("a", c.section, c.factory)
		wantFault(t, err, fault.InvalidRequest, c.want)
	}
}

func TestAnyProvidersTextIsValidUTF8(t *testing.T) {
	role := roleOf(t, func(_ context.Context, out model.Output) (model.Reply, error) {
		for _, b := range []byte("Grüße 📦 \xff \xe6\x9d") {
			out.Text(string([]byte{b}))
			out.Text("")
		}
		return model.Reply{}, nil
	})
	if text, reply := mustAsk(t, role, hello); text != "Grüße 📦 \uFFFD \uFFFD" || reply.Model != "own" {
		t.Errorf("got %q from %q", text, reply.Model)
	}
}

func TestTextMayComeFromAnyGoroutineButNotLate(t *testing.T) {
	var kept model.Output
	role := roleOf(t, func(_ context.Context, out model.Output) (model.Reply, error) {
		var writers sync.WaitGroup
		for range 20 {
			writers.Go(func() { out.Text("a") })
		}
		writers.Wait()
		kept = out
		return model.Reply{}, nil
	})
	text := ""
	_, err := role.Stream(t.Context(), hello, func(piece string) { text += piece })
	kept.Text("late")
	kept.Thinking(true)
	if err != nil || text != strings.Repeat("a", 20) {
		t.Errorf("got %q and %v", text, err)
	}
}

func TestAnyProvidersOutageIsRetriedUntilTextHasCome(t *testing.T) {
	for text, want := range map[string]int{"": 3, "a": 1} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			role := roleOf(t, func(_ context.Context, out model.Output) (model.Reply, error) {
				attempts++
				out.Text(text)
				return model.Reply{}, &model.Outage{Err: errors.New("busy")}
			})
			_, _, err := ask(t, role, hello)
			wantFault(t, err, fault.ModelError, "model own: busy")
			if attempts != want {
				t.Errorf("after the text %q: %d attempts, want %d", text, attempts, want)
			}
		})
	}
}

func TestAProviderThatHidesItsTimeoutStillFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		role := roleOf(t, func(ctx context.Context, out model.Output) (model.Reply, error) {
			out.Text("Half")
			<-ctx.Done()
			out.Text(" and more")
			return model.Reply{}, nil
		})
		start := time.Now()
		text, _, err := ask(t, role, hello)
		wantFault(t, err, fault.Timeout, "idleTimeout")
		if text != "Half" || time.Since(start) != time.Minute {
			t.Errorf("got %q after %s", text, time.Since(start))
		}
	})
}

func TestCallsThatCannotBeStoredFailTheReply(t *testing.T) {
	for want, reply := range map[string]model.Reply{
		"more than 128 tool calls": {Calls: make([]model.Call, 129)},
		"tool arguments of more":   {Calls: []model.Call{{Arguments: strings.Repeat("x", 2<<20)}}},
		"Extra that is not JSON":   {Calls: []model.Call{{Extra: []byte("{")}}},
	} {
		role := roleOf(t, func(context.Context, model.Output) (model.Reply, error) { return reply, nil })
		_, got, err := ask(t, role, hello)
		wantFault(t, err, fault.ModelError, want)
		if len(got.Calls) > 0 {
			t.Errorf("%s: the calls were passed on", want)
		}
	}
}

type embedFunc struct {
	streamFunc
	embed func(texts []string) [][]float32
}

func (e embedFunc) Embed(_ context.Context, texts []string) ([][]float32, error) {
	return e.embed(texts), nil
}

func TestAnyEmbeddersFaultsAreErrors(t *testing.T) {
	for want, embed := range map[string]func([]string) [][]float32{
		"1 embeddings for 2 texts": func([]string) [][]float32 { return [][]float32{{1}} },
		"differ in length":         func([]string) [][]float32 { return [][]float32{{1}, {1, 2}} },
		"panic":                    func(texts []string) [][]float32 { return slices.Repeat([][]float32{}, -len(texts)) },
	} {
		roles, err := rolesOf(models.EmbeddingsRole, `{}`, always(embedFunc{embed: embed}))
		if err != nil {
			t.Fatal(err)
		}
		_, err = roles.Embedder().Embed(t.Context(), []string{"a", "b"})
		wantFault(t, err, fault.ModelError, want)
	}
}

func TestAProvidersPanicIsAnErrorLikeAnyOther(t *testing.T) {
	for _, stream := range []streamFunc{
		func(context.Context, model.Output) (model.Reply, error) { panic("a bug") },
		func(context.Context, model.Output) (model.Reply, error) { return model.Reply{}, (*model.Outage)(nil) },
	} {
		_, _, err := ask(t, roleOf(t, stream), hello)
		wantFault(t, err, fault.ModelError, "the server's log has the cause")
	}
}
