package main

import (
	"context"
	"fmt"

	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/cli/doctor"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/tools/remote"
)

type doctorCommand struct {
	storage
	Redis    string `placeholder:"URL" help:"As for serve."`
	ModelURL string `placeholder:"URL" help:"As for serve."`
	Model    string `placeholder:"NAME" help:"As for serve."`

	RunRemote bool `help:"Send each remote agent one run, marked as a preview. Without this they are only connected to."`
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

	remotes := doctor.RemoteAgents{Dialer: builtin.RemoteAgents(remote.NewTransports(nil)), Run: c.RunRemote}
	total := 0
	failed := 0
	for finding := range doctor.Examine(context.Background(), settings, remotes) {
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
