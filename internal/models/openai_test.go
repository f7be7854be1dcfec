package models

import (
	"strings"
	"testing"
)

// These hosts are out of reach, so the requests are only encoded.
func TestTheHostPicksTheAPI(t *testing.T) {
	req := &Request{Context: "It is noon.", Messages: []Message{
		{Role: RoleUser, Text: "one"}, {Role: RoleAssistant, Text: "two"}, {Role: RoleUser, Text: "three"},
	}}
	for _, c := range []struct {
		base, api, want string
		cacheMarks      int
	}{
		{"", "", "https://api.openai.com/v1/responses", 1},
		{"https://EU.api.openai.com/v1/chat/completions", "", "https://EU.api.openai.com/v1/responses", 1},
		{"", APIChat, "https://api.openai.com/v1/chat/completions", 0},
		{"https://notapi.openai.com/v1", "", "https://notapi.openai.com/v1/chat/completions", 0},
		{"https://models.example/v1", APIResponses, "https://models.example/v1/responses", 0},
	} {
		p := newOpenAI(Config{BaseURL: c.base, API: c.api, Model: "m"}, nil)
		encoded, err := p.encode(req, p.presets)
		if err != nil || encoded.url.String() != c.want || strings.Count(string(encoded.body), "prompt_cache_breakpoint") != c.cacheMarks {
			t.Errorf("%q with the api %q: %s to %s, %v", c.base, c.api, encoded.body, encoded.url, err)
		}
	}
}

func TestAnOlderModelsRefusalsOnResponsesAreMet(t *testing.T) {
	p := newOpenAI(Config{Model: "m", Temperature: new(0.5)}, nil)
	req := &Request{Messages: []Message{{Role: RoleUser, Text: "one"}, {Role: RoleAssistant, Text: "two"}, {Role: RoleUser, Text: "three"}}}
	first, _ := p.encode(req, p.presets)
	for gone, refusal := range map[string]*failure{
		`"include"`:                 {status: 400, text: "Encrypted content is not supported with this model."},
		`"prompt_cache_breakpoint"`: {status: 400, text: "Unsupported parameter.", code: "input[0].content[0].prompt_cache_breakpoint"},
		`"phase"`:                   {status: 400, text: "Unknown parameter: 'input[1].phase'."},
		`"temperature"`:             {status: 400, text: "Unsupported parameter: 'temperature'."},
		`"input"`:                   {status: 401, text: "Missing scopes: api.responses.write."},
	} {
		next, changed := (&adjuster{chat: p, req: req}).next(first, refusal)
		if !changed || !strings.Contains(string(first.body), gone) || strings.Contains(string(next.body), gone) {
			t.Errorf("after %q: %s", refusal.text, next.body)
		}
	}
}
