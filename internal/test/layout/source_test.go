// Package layout holds the project to the rules that docs/architecture.md gives for its source.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/turnway/turnway/"

var (
	project   = os.DirFS("../../..")
	positions = token.NewFileSet()
)

// A file is a parsed Go file, with its path from the project's root.
type file struct {
	*ast.File
	path string
}

func (f file) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

var parseProject = sync.OnceValues(func() (files []file, err error) {
	err = fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "node_modules" || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go"):
			return nil
		}
		source, err := fs.ReadFile(project, name)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
		files = append(files, file{File: parsed, path: name})
		return err
	})
	return files, err
})

func goFiles(t *testing.T) []file {
	files, err := parseProject()
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// importGraph maps each package's folder to the project's folders that it imports, tests aside.
func importGraph(t *testing.T) map[string][]string {
	graph := map[string][]string{}
	for _, f := range goFiles(t) {
		if f.isTest() {
			continue
		}
		folder := path.Dir(f.path)
		imports := graph[folder]
		for _, spec := range f.Imports {
			target, _ := strconv.Unquote(spec.Path.Value)
			if own, ok := strings.CutPrefix(target, module); ok {
				imports = append(imports, own)
			}
		}
		graph[folder] = imports
	}
	return graph
}
