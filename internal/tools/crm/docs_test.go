package crm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/builtin"

	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/tools/crm"
)

func TestTheManual(t *testing.T) {
	page, err := os.ReadFile("../../../docs/crm.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	t.Setenv("SMTP_PASSWORD", "hunter2")
	load := func(text string) (*config.Config, error) {
		file := filepath.Join(t.TempDir(), "turnway.yaml")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return config.Load(config.Options{File: file, Backends: builtin.Backends()})
	}
	c, err := load(example)
	if err != nil {
		t.Fatal(err)
	}
	settings, err := crm.ReadConfig(c.CRM.Rest)
	if err != nil {
		t.Fatal(err)
	}
	s, err := crm.New(crm.Options{Config: settings})
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range s.Actions() {
		if !strings.Contains(string(page), "| `"+a.Name+"`") {
			t.Errorf("%s is not in the manual", a.Name)
		}
	}
	for _, c := range [][3]string{
		{"bookWith: sales", "bookWith: nobody", "agents[0].crm.bookWith"},
		{"45m", "45s", "agents[0].crm.meetingLength"},
		{"https://cal", "cal", "agents[0].crm.schedulingLink"},
		{"Europe/Lisbon", "Lisbon", "crm.sellers[0].timezone"},
	} {
		if _, err := load(strings.Replace(example, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: %v, want a fault at %s", c[1], err, c[2])
		}
	}
}
