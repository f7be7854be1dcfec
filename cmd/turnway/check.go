package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/models"
)

type checkCommand struct {
	Config string `placeholder:"FILE" env:"TURNWAY_CONFIG" help:"The config file."`
}

func (c *checkCommand) Run() error {
	if c.Config == "" {
		return errors.New("give the file to check with --config")
	}
	settings, err := config.Load(config.Options{File: c.Config, Backends: builtin.Backends()})
	if err != nil {
		return err
	}
	for i, a := range settings.Agents {
		if err := knowledge.CheckFiles(a.Knowledge); err != nil {
			return fmt.Errorf("%s: agents[%d].knowledge: %w", c.Config, i, err)
		}
	}
	warnings, err := settings.CheckSchemas()
	if err != nil {
		return err
	}
	for _, warning := range append(warnings, modelWarnings(settings.Models)...) {
		fmt.Fprintf(os.Stderr, "turnway: warning: %s: %s\n", c.Config, warning)
	}
	fmt.Printf("%s is valid.\n  listen: %s\n  keys: %d\n", c.Config, settings.Listen, len(settings.Keys))
	for _, role := range slices.Sorted(maps.Keys(settings.Models)) {
		if m := settings.Models[role]; m.Provider == models.ProviderDemo {
			fmt.Printf("  model %s: the built-in demo, which is not a language model\n", role)
		} else {
			fmt.Printf("  model %s: %s (%s)\n", role, m.Model, m.Kind())
		}
	}
	if settings.Demo {
		fmt.Println("  agent demo: built in, as the file has no agents")
	}
	for _, a := range settings.Agents {
		reach := "private"
		if a.Public {
			reach = "public"
		}
		fmt.Printf("  agent %s: %s, tools: %d, nodes: %d\n", a.ID, reach, len(a.Tools), len(a.Nodes))
	}
	return nil
}

var bareVariable = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)

// modelWarnings lists what is valid but will probably fail. It never quotes a key.
func modelWarnings(roles map[string]models.Config) (warnings []string) {
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		switch m := roles[role]; {
		case m.Provider == models.ProviderDemo:
		case bareVariable.MatchString(m.APIKey):
			warnings = append(warnings, "models."+role+".apiKey: $NAME is sent as it stands; write ${NAME} to read a variable")
		case m.APIKey == "" && m.BaseURL == "":
			warnings = append(warnings, "models."+role+": has neither apiKey nor baseUrl, so the provider will refuse it")
		}
	}
	return warnings
}
