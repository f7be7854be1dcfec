package layout

import (
	"go/ast"
	"go/token"
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

func TestInternalHasAtMost15Folders(t *testing.T) {
	folders, err := fs.ReadDir(project, "internal")
	if err != nil || len(folders) > 15 {
		t.Errorf("internal has %d entries, %v; put a new package in the folder of its kind", len(folders), err)
	}
}

// isBackEnd is true of every package below the three cores, but for the helpers that a core itself uses.
func isBackEnd(folder string) bool {
	below := regexp.MustCompile(`^internal/(models|tools|channels)/`).MatchString(folder)
	return below && folder != "internal/channels/render" && folder != "internal/channels/transport"
}

func matching(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func TestImportRules(t *testing.T) {
	graph := importGraph(t)
	for _, rule := range []struct {
		reason    string
		packages  string
		forbidden func(folder string) bool
	}{
		{"the turn knows only the interfaces", `^internal/turn(/|$)`, isBackEnd},
		{"the turn knows no channel or protocol", `^internal/turn(/|$)`, matching(`^internal/(channels|api)(/|$)`)},
		{"each back end checks its own section", `^internal/(config|agent)$`, isBackEnd},
		{"a core treats its back ends as extensions", `^internal/(models|tools|channels)$`, isBackEnd},
		{"a socket knows no access rule", `^internal/api/socket$`, matching(`^internal/(access|agent|session)(/|$)`)},
		{"a session holds no tool code", `^internal/session$`, matching(`^internal/tools(/|$)`)},
		{"base needs nothing else", `^internal/base/`, func(folder string) bool { return !strings.HasPrefix(folder, "internal/base/") }},
	} {
		checked := 0
		for folder := range graph {
			if !matching(rule.packages)(folder) {
				continue
			}
			checked++
			if chain := findImport(graph, folder, rule.forbidden, map[string]bool{}); chain != "" {
				t.Errorf("%s, but %s", rule.reason, chain)
			}
		}
		if checked == 0 {
			t.Errorf("no package matches %s", rule.packages)
		}
	}
}

// findImport returns a chain of imports from a package to a forbidden one, or "".
func findImport(graph map[string][]string, from string, forbidden func(string) bool, seen map[string]bool) string {
	for _, next := range graph[from] {
		if forbidden(next) {
			return from + " imports " + next
		}
		if seen[next] {
			continue
		}
		seen[next] = true
		if chain := findImport(graph, next, forbidden, seen); chain != "" {
			return from + " → " + chain
		}
	}
	return ""
}

func TestExtensionPointsImportNothingInternal(t *testing.T) {
	graph := importGraph(t)
	for _, folder := range []string{"gateway/model", "gateway/tool", "gateway/channel"} {
		imports, exists := graph[folder]
		if !exists || strings.Contains(strings.Join(imports, " "), "internal/") {
			t.Errorf("%s imports %q", folder, imports)
		}
	}
}

var streamTable = regexp.MustCompile(`\b(FROM|JOIN|INTO|UPDATE)\s+(sessions|events|event_tags|nodes)\b`)

// Tests may read the tables, to check what was stored.
func TestOnlyStreamQueriesItsTables(t *testing.T) {
	inStream := 0
	for _, f := range goFiles(t) {
		ast.Inspect(f.File, func(node ast.Node) bool {
			literal, ok := node.(*ast.BasicLit)
			switch {
			case !ok || f.isTest() || !streamTable.MatchString(literal.Value):
			case strings.HasPrefix(f.path, "stream/"):
				inStream++
			default:
				t.Errorf("%s queries a table of package stream; add a method there", positions.Position(literal.Pos()))
			}
			return true
		})
	}
	if inStream == 0 {
		t.Error("the pattern matches none of stream's own queries")
	}
}

// A condition may declare a variable for itself, but may not change one that lives on.
func TestNoConditionHidesAnAssignment(t *testing.T) {
	for _, f := range goFiles(t) {
		ast.Inspect(f.File, func(node ast.Node) bool {
			var init ast.Stmt
			switch statement := node.(type) {
			case *ast.IfStmt:
				init = statement.Init
			case *ast.SwitchStmt:
				init = statement.Init
			}
			assignment, isAssignment := init.(*ast.AssignStmt)
			declares := isAssignment && assignment.Tok == token.DEFINE
			if init != nil && !declares {
				t.Errorf("%s: put this statement on a line of its own", positions.Position(init.Pos()))
			}
			return true
		})
	}
}
