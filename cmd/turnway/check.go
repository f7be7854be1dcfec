package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/knowledge"
	"github.com/turnway/turnway/internal/model"
)

type checkCommand struct {
	Config string `placeholder:"FILE" env:"TURNWAY_CONFIG" help:"The config file."`
}

func (c *checkCommand) Run() error {
	if c.Config == "" {
		return errors.New("give the file to check with --config")
	}
	settings, err := config.Load(config.Options{File: c.Config})
	if err != nil {
		return err
	}
	for i, a := range settings.Agents {
		if err := knowledge.CheckFiles(a.Knowledge); err != nil {
			return fmt.Errorf("%s: agents[%d].knowledge: %w", c.Config, i, err)
		}
	}
	fmt.Printf("%s is valid.\n  listen: %s\n  keys: %d\n", c.Config, settings.Listen, len(settings.Keys))
	for _, role := range slices.Sorted(maps.Keys(settings.Models)) {
		if m := settings.Models[role]; m.Provider == model.ProviderDemo {
			fmt.Printf("  model %s: the built-in demo, which is not a language model\n", role)
		} else {
			fmt.Printf("  model %s: %s (%s)\n", role, m.Model, cmp.Or(m.Provider, model.ProviderOpenAI))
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
