package api

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func (r row) operation() string { return strings.Replace(r.route, "~", rest.Prefix, 1) }

func TestEveryRouteIsDocumentedAndHasARow(t *testing.T) {
	rows := map[string]bool{}
	for _, r := range accessTable {
		rows[r.operation()] = true
	}
	routes := slices.Collect(maps.Keys(spec.operations))
	for _, route := range rest.Routes() {
		routes = append(routes, strings.Replace(route, " ", " "+rest.Prefix, 1))
	}
	for _, route := range routes {
		if !rows[route] || spec.operations[route] == nil {
			t.Errorf("%s needs both a row in accessTable and an entry in docs/openapi.yaml", route)
		}
	}

	// A ServeMux does not list its patterns, so the gateway's own are read from its source.
	known := []string{
		`"/interact"`, `"/watch"`, `"/healthz"`, `"/readyz"`,
		`rest.Prefix+"/"`, `upload.Path`, `upload.Path+"/"`, `channels.Path`, `mcp.Path`,
		`openai.Path`, `aisdk.Path`, `agui.Path`,
		`"/"`, `"/demo/"`, // static pages
	}
	files, _ := filepath.Glob("../../../../gateway/*.go")
	var mounted []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`\.mux\.Handle(?:Func)?\(([^,]+),|case ("/.*"):`).FindAllSubmatch(source, -1) {
			mounted = append(mounted, string(match[1])+string(match[2]))
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(mounted)), slices.Sorted(slices.Values(known))) {
		t.Errorf("the gateway serves %v: give what is new a row in accessTable and an entry in docs/openapi.yaml, then list it here",
			mounted)
	}
}

func TestEveryRouteWithEveryCaller(t *testing.T) {
	t.Parallel()
	for line, name := range []string{"private", "public"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, func(setup *gt.Setup) {
				setup.Config["channels"] = []object{whatsapptest.Start(t).Config("wa", "shop")}
			})
			s.model.Handle(func(r modeltest.Request) modeltest.Reply {
				if r.LastMessage().Text == sessionsWords {
					return modeltest.Call("refund", `{}`)
				}
				return modeltest.Text(hello)
			})
			tokens := []string{
				ana, ed, gt.KeyOf("unmarked"), vi, stan,
				root, gt.KeyOf("abroad"), signed(t, "ada"), signed(t, "bo"), visitor,
			}
			ac := &accessCheck{site: s, public: name == "public", owner: []string{vi, tokens[7]}[line]}
			ac.reset()
			for _, ac.row = range accessTable {
				var got []string
				for _, ac.token = range tokens {
					try := ac.row.try
					if try == nil {
						try = (*accessCheck).request
					}
					before := ac.fingerprint()
					outcome := try(ac)
					if ac.fingerprint() != before {
						if outcome != "ok" && outcome != "none" {
							t.Errorf("%s was refused with %s, and yet changed something", ac.row.route, outcome)
						}
						ac.reset()
					}
					got = append(got, outcome)
				}
				expected := strings.Join(strings.Fields(ac.row.rule[line]), " ")
				want(t, ac.row.route+" "+string(asJSON(ac.row.body)), strings.Join(got, " "), expected)
			}
		})
	}
}
