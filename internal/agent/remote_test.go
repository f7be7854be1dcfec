package agent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/test/testenv"
)

const ownAgent = `{"id":"own","remote":{"protocol":"ag-ui","url":"https://agent.example/run","headers":{"X-Key":"s3cret"}}}`

func TestInvalidRemotesNameTheirPath(t *testing.T) {
	r := newRegistry(t, testenv.SQLitePath(t))
	for _, test := range [][3]string{
		{`"protocol":"ag-ui",`, ``, "remote.protocol"},
		{`ag-ui`, `a2a`, "remote.protocol"},
		{`https://agent.example/run`, ``, "remote.url"},
		{`https://`, ``, "remote.url"},
		{`https://`, `ws://`, "remote.url"},
		{`X-Key`, `turnway-user`, "remote.headers.turnway-user"},
		{`s3cret`, `a\r\nb`, "remote.headers.X-Key"},
		{`s3cret`, agent.Mask, "remote.headers.X-Key"},
		{`"protocol"`, `"timeout":"11m","protocol"`, "remote.timeout"},
		{`"protocol"`, `"Trusted":true,"protocol"`, "remote.Trusted"},
		{`"remote"`, `"nodes":[{"id":"start","type":"start"}],"remote"`, "nodes"},
		{`"remote"`, `"profiles":{"p":{"remote":{"retry":true}}},"remote"`, "profiles.p.remote"},
	} {
		definition := strings.Replace(ownAgent, test[0], test[1], 1)
		if _, err := r.Create(t.Context(), []byte(definition), "acme", "ana"); strictjson.Path(err) != test[2] {
			t.Errorf("%s: %v, want a fault at %s", definition, err, test[2])
		}
	}
}

func TestARemotesSecretStaysWithItsServer(t *testing.T) {
	for name, test := range map[string]struct {
		change                 string
		keptStored, keptInTurn bool
	}{
		"another setting": {`{"retry":true}`, true, true},
		"the mask":        {`{"headers":{"X-Key":"` + agent.Mask + `"}}`, true, true},
		"another path":    {`{"url":"https://agent.example/admin"}`, true, false},
		"another origin":  {`{"url":"https://other.example/run"}`, false, false},
		"another scheme":  {`{"url":"http://agent.example/run"}`, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRegistry(t, testenv.SQLitePath(t))
			base := create(t, r, ownAgent)
			if shown := encode(base.Redacted()); strings.Contains(shown, "s3cret") {
				t.Errorf("shown as %s", shown)
			}
			patch := []byte(`{"remote":` + test.change + `}`)

			overlaid, err := r.Overlay(base, patch, "acme", "ana")
			if err != nil || (overlaid.Remote.Headers["X-Key"] == "s3cret") != test.keptInTurn {
				t.Errorf("an overlay gave %s, %v", encode(overlaid), err)
			}
			stored, dropped, err := r.Update(t.Context(), "own", patch, allowAll)
			if err != nil || (stored.Remote.Headers["X-Key"] == "s3cret") != test.keptStored {
				t.Errorf("a change gave %s, %v", encode(stored), err)
			}
			if slices.Contains(dropped, "remote.headers.X-Key") == test.keptStored {
				t.Errorf("the dropped secrets are %v", dropped)
			}
		})
	}
}

func TestWhatARemoteIsNeverGivenIsWarnedOf(t *testing.T) {
	for protocol, want := range map[string]string{
		"ag-ui":  "remote.model",
		"ai-sdk": "remote.model instructions",
		"openai": "instructions",
	} {
		a := agent.Agent{Instructions: "Help.", Remote: &agent.Remote{Protocol: protocol, Model: "m"}}
		var paths []string
		for _, warning := range a.UnusedByRemote() {
			paths = append(paths, warning.Path)
		}
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s: warned of %q, want %q", protocol, got, want)
		}
	}
}
