package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/tools"
)

func TestAMaskThatAnEarlierReleaseStoredIsWarnedOfAndBlocksNoChange(t *testing.T) {
	stored := &Agent{ID: "a", VisitorSecret: Mask + "0123456789", Tools: []tools.Definition{{
		Name:    "t",
		Type:    tools.TypeAction,
		URL:     "https://api.example/?key=*******",
		Headers: map[string]string{"Authorization": "Bearer " + Mask},
	}}}
	r := NewRegistry(nil, nil, nil, Catalog{Roles: []string{"default"}})
	const sentBack = `{"tools":[
		{"name":"t","type":"action","url":"https://api.example/?key=********","headers":{"Authorization":"********"}}]}`
	next, _, err := r.revise(stored, []byte(sentBack))
	if err != nil {
		t.Fatal(err)
	}
	warnings := fmt.Sprint(next.Warnings(keys.Users{}))
	for _, path := range []string{"visitorSecret", "tools[0].url", "tools[0].headers.Authorization"} {
		if !strings.Contains(warnings, path+" was saved with asterisks") {
			t.Errorf("no warning at %s: %s", path, warnings)
		}
	}
}
