package crm

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/tools/objectquery"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/tools"
)

type agents map[string]*agent.Agent

func (all agents) Get(_ context.Context, id string) (*agent.Agent, error) {
	if all[id] == nil {
		return nil, agent.ErrNotFound(id)
	}
	return all[id], nil
}

// A fixture is a Service whose clock stands at 07:00 UTC on Monday 1 March 2027.
type fixture struct {
	*Service
	t      *testing.T
	runner *tools.Registry
	clock  time.Time
}

func newFixture(t *testing.T, target string) *fixture {
	s, err := New(Options{
		DB: testenv.OpenDB(t, target),
		Config: Config{
			Sellers: []Seller{{ID: "ana", Timezone: "Europe/Berlin"}, {ID: "bo", Timezone: "America/New_York"}},
			Sectors: []Sector{{ID: "sales", Sellers: []string{"ana", "bo"}}},
		},
		Agents: agents{
			"team":    {ID: "team", CRM: agent.CRM{BookWith: "sales", TransferTo: "sales", SchedulingLink: "https://cal.example/sales"}},
			"solo":    {ID: "solo", CRM: agent.CRM{BookWith: "ana"}},
			"foreign": {ID: "foreign", Account: "other"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	registry := &tools.Registry{
		Types:   map[string]tools.Type{tools.TypeObjectQuery: objectquery.Type(s)},
		Natives: s.Natives(),
	}
	f := &fixture{Service: s, t: t, runner: registry, clock: time.Date(2027, 3, 1, 7, 0, 0, 0, time.UTC)}
	s.now = func() time.Time { return f.clock }
	return f
}

// eachDatabase runs every test on a fresh database of each kind.
func eachDatabase(t *testing.T, tests map[string]func(*testing.T, *fixture)) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, newFixture(t, fresh(t))) })
		}
	})
}

// An answer is the parts of any action's output that tests follow.
type answer struct {
	tools.Result `json:"-"`
	ID           string
	Seller       sellerSummary
	Contacts     []Contact
	Cursor       string `json:"next_cursor"`
	Slots        []struct {
		ID    string `json:"slot_id"`
		Start string
	}
	t *testing.T
}

func (f *fixture) decode(result tools.Result) answer {
	f.t.Helper()
	a := answer{Result: result, t: f.t}
	if err := json.Unmarshal(result.Output, &a); err != nil {
		f.t.Fatalf("%s: %v", result.Output, err)
	}
	return a
}

func (a answer) has(parts ...string) answer {
	a.t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(a.Output), part) {
			a.t.Errorf("%s lacks %s", a.Output, part)
		}
	}
	return a
}

func (f *fixture) try(name, format string, values ...any) (tools.Result, error) {
	return f.Call(f.t.Context(), name, "default", fmt.Appendf(nil, format, values...))
}

func (f *fixture) call(name, format string, values ...any) answer {
	f.t.Helper()
	result, err := f.try(name, format, values...)
	if err != nil {
		f.t.Fatalf("%s: %v", name, err)
	}
	return f.decode(result)
}

func (f *fixture) refuses(code fault.Code, name, format string, values ...any) {
	f.t.Helper()
	if _, err := f.try(name, format, values...); !fault.Is(err, code) {
		f.t.Errorf("%s %s: %v, want %s", name, fmt.Sprintf(format, values...), err, code)
	}
}

// act runs a native action as a flow does, and expects this status.
func (f *fixture) act(status string, scope tools.Scope, name, format string, values ...any) answer {
	f.t.Helper()
	native, _ := f.runner.Native(name)
	result := f.runner.Run(f.t.Context(), native, "call", fmt.Appendf(nil, format, values...), scope)
	if result.Status != status {
		f.t.Fatalf("%s: %s %s, want %s", name, result.Status, result.Output, status)
	}
	return f.decode(result)
}

func (f *fixture) newContact() string {
	return f.call("contacts_create", `{"name":"Ada","email":"ada@example.com"}`).ID
}

func session(id string) tools.Scope {
	return tools.Scope{Account: "default", AgentID: "team", SessionID: id}
}

func (f *fixture) count(table string) (n int) {
	_, err := f.DB.Row(f.t.Context(), "SELECT count(*) FROM "+table, nil, &n)
	f.must(err)
	return n
}

// dump is every row that this package stores.
func (f *fixture) dump() (all string) {
	for _, table := range []string{"contacts", "opportunities", "calendars", "rotations", "assignments", "slots", "meetings"} {
		f.must(f.DB.Rows(f.t.Context(), "SELECT * FROM "+table+" ORDER BY 1, 2", nil, func(rows *sql.Rows) error {
			columns, _ := rows.Columns()
			cells := make([]any, len(columns))
			for i := range cells {
				cells[i] = new(sql.NullString)
			}
			err := rows.Scan(cells...)
			all += encode(cells) + "\n"
			return err
		}))
	}
	return all
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}
