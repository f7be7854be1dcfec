package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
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

	roles, err := settings.OpenModels("")
	if err != nil {
		return err
	}
	defer roles.Close()
	warnings, err := settings.CheckAgainstProviders(roles)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		fmt.Fprintf(os.Stderr, "turnway: warning: %s: %s\n", c.Config, warning)
	}
	printSummary(settings, roles)
	return nil
}

func printSummary(settings *config.Config, roles *models.Roles) {
	fmt.Printf("%s is valid.\n  listen: %s\n  keys: %d\n", settings.File, settings.Listen, len(settings.Keys))
	for _, name := range slices.Sorted(maps.Keys(settings.Models)) {
		kind := settings.Models[name].Kind()
		if kind == models.ProviderDemo {
			fmt.Printf("  model %s: the built-in demo, which is not a language model\n", name)
		} else {
			fmt.Printf("  model %s: %s (%s)\n", name, roles.ModelName(name), kind)
		}
	}
	if settings.Demo {
		fmt.Println("  agent demo: built in, as the file has no agents")
	}
	for _, a := range settings.Agents {
		visibility := "private"
		if a.Public {
			visibility = "public"
		}
		if a.Remote != nil {
			fmt.Printf("  agent %s: %s, remote over %s, tools: %d\n", a.ID, visibility, a.Remote.Protocol, len(a.Tools))
			continue
		}
		fmt.Printf("  agent %s: %s, tools: %d, nodes: %d\n", a.ID, visibility, len(a.Tools), len(a.Nodes))
	}
}
