package openai

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/httpchat"
)

func textOnly(onText func(string)) model.Output {
	return model.Output{Text: onText, Progress: func() {}, Thinking: func(bool) {}}
}

// A refuser stands in for hosts that are out of reach. It takes every https request
// before any connection is made, and refuses it.
type refuser struct {
	status int
	body   []byte
	urls   []string
	bodies []string
}

func (r *refuser) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	r.urls = append(r.urls, req.URL.String())
	r.bodies = append(r.bodies, string(body))
	return &http.Response{StatusCode: r.status, Body: io.NopCloser(strings.NewReader(string(r.body)))}, err
}

// refused sends a history of three messages to a host that refuses every request.
func refused(t *testing.T, c config, status int, problem map[string]string) *refuser {
	t.Helper()
	host := &refuser{status: status, body: jsonx.Must(map[string]any{"error": problem})}
	transport := &http.Transport{}
	transport.RegisterProtocol("https", host)
	req := &model.Request{Context: "It is noon.", Messages: []model.Message{
		{Role: model.RoleUser, Text: "one"},
		{Role: model.RoleAssistant, Text: "two"},
		{Role: model.RoleUser, Text: "three"},
	}}
	_, err := newProvider(&c, transport).Stream(t.Context(), req, textOnly(nil))
	if err == nil || errors.Is(err, context.Canceled) || len(host.urls) == 0 {
		t.Fatalf("got %v after %d requests", err, len(host.urls))
	}
	return host
}

func TestTheHostPicksTheAPI(t *testing.T) {
	for _, c := range []struct {
		base, api, want string
		cacheMarks      int
	}{
		{"", "", "https://api.openai.com/v1/responses", 1},
		{"https://EU.api.openai.com/v1/chat/completions", "", "https://EU.api.openai.com/v1/responses", 1},
		{"", apiChat, "https://api.openai.com/v1/chat/completions", 0},
		{"https://notapi.openai.com/v1", "", "https://notapi.openai.com/v1/chat/completions", 0},
		{"https://models.example/v1", apiResponses, "https://models.example/v1/responses", 0},
	} {
		role := config{Config: httpchat.Config{BaseURL: c.base, Model: "m"}, API: c.api}
		host := refused(t, role, http.StatusBadRequest, map[string]string{"message": "No."})
		if host.urls[0] != c.want || strings.Count(host.bodies[0], "prompt_cache_breakpoint") != c.cacheMarks {
			t.Errorf("%q with the api %q: %s to %s", c.base, c.api, host.bodies[0], host.urls[0])
		}
	}
}

func TestAnOlderModelsRefusalsOnResponsesAreMet(t *testing.T) {
	for _, c := range []struct {
		gone           string
		status         int
		message, param string
	}{
		{`"include"`, 400, "Encrypted content is not supported with this model.", ""},
		{`"prompt_cache_breakpoint"`, 400, "Unsupported parameter.", "input[0].content[0].prompt_cache_breakpoint"},
		{`"phase"`, 400, "Unknown parameter: 'input[1].phase'.", ""},
		{`"temperature"`, 400, "Unsupported parameter: 'temperature'.", ""},
		{`"input"`, 401, "Missing scopes: api.responses.write.", ""},
	} {
		role := config{Config: httpchat.Config{Model: "m", Temperature: new(0.5)}}
		sent := refused(t, role, c.status, map[string]string{"message": c.message, "param": c.param}).bodies
		if len(sent) < 2 || !strings.Contains(sent[0], c.gone) || strings.Contains(sent[1], c.gone) {
			t.Errorf("after %q: %q", c.message, sent)
		}
	}
}
