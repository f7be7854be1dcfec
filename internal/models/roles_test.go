package models_test

import (
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func TestBadRoles(t *testing.T) {
	type roles = map[string]modeltest.Role
	for want, configs := range map[string]roles{
		"models.a.provider: must be":        {"a": {Provider: "ollama", Model: "m"}},
		"models.a.model: is required":       {"a": {}},
		"models.a.api: must be":             {"a": {Model: "m", API: "completions"}},
		"models.a.api: is only for":         {"a": {Provider: "anthropic", Model: "m", API: "chat"}},
		"models.a.reasoningEffort: must be": {"a": {Model: "m", ReasoningEffort: "lots"}},
		"models.a.baseUrl":                  {"a": {Model: "m", BaseURL: "localhost:11434"}},
		"models.a.apiKey":                   {"a": {Model: "m", APIKey: "a\nb"}},
		"models.a.temperature":              {"a": {Model: "m", Temperature: new(3.0)}},
		"models.a.maxTokens":                {"a": {Model: "m", MaxTokens: -1}},
		"models.a.headers.X Y":              {"a": {Model: "m", Headers: map[string]string{"X Y": "z"}}},
		"models.a.fallback: there is no":    {"a": {Model: "m", Fallback: "b"}},
		"models.a.fallback: must name":      {"a": {Model: "m", Fallback: "embeddings"}, "embeddings": {Model: "m"}},
		"loop: a → b → c → b": {"a": {
			Model:    "m",
			Fallback: "b",
		}, "b": {Model: "m", Fallback: "c"}, "c": {Model: "m", Fallback: "b"}},
		"models.embeddings.provider":        {"embeddings": {Provider: "anthropic", Model: "m"}},
		"models.embeddings.fallback: canno": {"a": {Model: "m"}, "embeddings": {Model: "m", Fallback: "a"}},
	} {
		_, err := modeltest.NewRoles(configs)
		wantFault(t, err, fault.InvalidRequest, want)
	}
	_, err := modeltest.NewRoles(roles{"a": {}})
	if path := fault.From(err).Details["path"]; path != "models.a.model" {
		t.Errorf("path = %v, want models.a.model", path)
	}
}

func TestChains(t *testing.T) {
	roles := modeltest.Open(t, map[string]modeltest.Role{
		"default": {Model: "main", Fallback: "backup"},
		"backup":  {Provider: "anthropic", Model: "spare"},
	})
	if roles.Embedder() != nil || !slices.Equal(roles.Names(), []string{"backup", "default"}) {
		t.Errorf("roles = %q, embedder = %v", roles.Names(), roles.Embedder())
	}
	var got []string
	for _, role := range roles.Chain("") {
		got = append(got, role.Kind+" "+role.Name())
	}
	if !slices.Equal(got, []string{"openai main", "anthropic spare"}) || roles.Chain("backup")[0] != roles.Chain("default")[1] {
		t.Errorf("chain = %q", got)
	}
}

func TestEmbed(t *testing.T) {
	mock := modeltest.Start(t)
	mock.Embed(func(text string) []float32 {
		n, _ := strconv.Atoi(text)
		return []float32{float32(n), 1}
	})
	roles := modeltest.Open(t, map[string]modeltest.Role{"embeddings": mock.Config()})
	if roles.Chain("embeddings") != nil || len(roles.Names()) > 0 {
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
