package model_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/model"
	"github.com/turnway/turnway/internal/model/modeltest"
)

func TestBadRoles(t *testing.T) {
	type roles = map[string]model.Config
	for want, configs := range map[string]roles{
		"models.a.provider: must be":        {"a": {Provider: "ollama", Model: "m"}},
		"models.a.provider: the demo":       {"a": {Provider: "demo"}},
		"models.a.model: is required":       {"a": {}},
		"models.a.baseUrl":                  {"a": {Model: "m", BaseURL: "localhost:11434"}},
		"models.a.apiKey":                   {"a": {Model: "m", APIKey: "a\nb"}},
		"models.a.temperature":              {"a": {Model: "m", Temperature: new(3.0)}},
		"models.a.maxTokens":                {"a": {Model: "m", MaxTokens: -1}},
		"models.a.headers.X Y":              {"a": {Model: "m", Headers: map[string]string{"X Y": "z"}}},
		"models.a.fallback: there is no":    {"a": {Model: "m", Fallback: "b"}},
		"models.a.fallback: must name":      {"a": {Model: "m", Fallback: "embeddings"}, "embeddings": {Model: "m"}},
		"loop: a → b → c → b":               {"a": {Model: "m", Fallback: "b"}, "b": {Model: "m", Fallback: "c"}, "c": {Model: "m", Fallback: "b"}},
		"models.embeddings.provider":        {"embeddings": {Provider: "anthropic", Model: "m"}},
		"models.embeddings.fallback: canno": {"a": {Model: "m"}, "embeddings": {Model: "m", Fallback: "a"}},
	} {
		_, err := model.NewRoles(configs, nil)
		wantFault(t, err, fault.InvalidRequest, want)
	}
	if path := fault.From(model.Config{}.Validate()).Details["path"]; path != "model" {
		t.Errorf("path = %v, want model", path)
	}
}

func TestFallback(t *testing.T) {
	first, second := modeltest.Start(t), modeltest.Start(t)
	main, backup := first.Config(), second.AnthropicConfig()
	main.Fallback, backup.Model = "backup", "spare"
	roles := open(t, map[string]model.Config{"default": main, "backup": backup})
	if roles.Embedder() != nil || !slices.Equal(roles.Names(), []string{"backup", "default"}) {
		t.Errorf("roles = %q, embedder = %v", roles.Names(), roles.Embedder())
	}
	p, _ := roles.Provider("default")
	refusal := modeltest.Status(http.StatusUnauthorized, "first is down")
	first.Script(refusal, modeltest.Text("Half").Drop(), refusal)
	second.Script(modeltest.Text("Saved."), modeltest.Status(http.StatusBadRequest, "second too"))

	if text, reply := mustAsk(t, p, hello); text != "Saved." || reply.Model != "spare" {
		t.Errorf("got %q from %s", text, reply.Model)
	}
	if text, _, err := ask(t, p, hello); err == nil || text != "Half" || len(second.Requests()) != 1 {
		t.Errorf("after output: got %q and %v", text, err)
	}
	_, _, err := ask(t, p, hello)
	wantFault(t, err, fault.ModelError, "first is down; then its fallback failed: model spare: HTTP 400: second too")
}

func TestEmbed(t *testing.T) {
	mock := modeltest.Start(t)
	mock.Embed(func(text string) []float32 {
		n, _ := strconv.Atoi(text)
		return []float32{float32(n), 1}
	})
	roles := open(t, map[string]model.Config{"embeddings": mock.Config()})
	if _, ok := roles.Provider("embeddings"); ok || len(roles.Names()) > 0 {
		t.Error("the embeddings role is offered for chat")
	}
	texts := []string{""}
	for i := range 99 {
		texts = append(texts, strconv.Itoa(i+1))
	}
	vectors, err := roles.Embedder().Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("got %d vectors and %v", len(vectors), err)
	}
	for i, vector := range vectors {
		if vector[0] != float32(i) {
			t.Errorf("vector %d = %v", i, vector)
		}
	}
	mock.FailEmbeddings(http.StatusUnauthorized)
	_, err = roles.Embedder().Embed(t.Context(), texts)
	wantFault(t, err, fault.ModelError, "check apiKey")
}
