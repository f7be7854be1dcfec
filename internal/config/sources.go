package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/turnway/turnway/internal/base/strictjson"
)

// sources remembers where each setting came from. Its maps are by path, such as "agents[0].id".
type sources struct {
	file  string
	lines map[string]int
	// overrides holds the flag or variable that set a value.
	overrides map[string]string
	// sections holds the parts of the file that a back end decodes.
	sections map[string]*yaml.Node
}

func newSources(file string) *sources {
	return &sources{
		file:      file,
		lines:     map[string]int{},
		overrides: map[string]string{},
		sections:  map[string]*yaml.Node{},
	}
}

// locate starts an error's message with the place where it can be corrected.
func (s *sources) locate(err error) error {
	for path := strictjson.Path(err); path != ""; path = parentOf(path) {
		if name, ok := s.overrides[path]; ok {
			return fmt.Errorf("%s: %w", name, err)
		}
		if line, ok := s.lines[path]; ok {
			return fmt.Errorf("%s: line %d: %w", s.file, line, err)
		}
	}
	if s.file == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.file, err)
}

func parentOf(path string) string {
	return path[:max(0, strings.LastIndexAny(path, ".["))]
}
