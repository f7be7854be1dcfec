package main

import (
	"context"
	"fmt"

	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/cli/doctor"
	"github.com/turnway/turnway/internal/config"
)

type doctorCommand struct {
	storage
	Redis    string `placeholder:"URL" help:"As for serve."`
	ModelURL string `placeholder:"URL" help:"As for serve."`
	Model    string `placeholder:"NAME" help:"As for serve."`
}

func (c *doctorCommand) Run() error {
	settings, err := config.Load(config.Options{
		File:     c.Config,
		Database: c.Database,
		Redis:    c.Redis,
		ModelURL: c.ModelURL,
		Model:    c.Model,
		Backends: builtin.Backends(),
	})
	if err != nil {
		return err
	}

	total := 0
	failed := 0
	for finding := range doctor.Examine(context.Background(), settings) {
		total++
		if finding.Fix == "" {
			fmt.Printf("ok    %s: %s\n", finding.Part, finding.Found)
			continue
		}
		failed++
		fmt.Printf("FAIL  %s: %s\n      %s\n", finding.Part, finding.Found, finding.Fix)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d checks failed", failed, total)
	}
	return nil
}
