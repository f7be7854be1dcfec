package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/turnway/turnway/internal/api/sandbox"
	"github.com/turnway/turnway/internal/config"
)

type testCommand struct {
	mcpFlags
	JSON bool   `help:"Print every step's result as JSON."`
	File string `arg:"" help:"The chats and their expectations, in YAML or JSON."`
}

func (c *testCommand) Run() error {
	var script sandbox.Script
	if err := config.ReadFile(c.File, &script, func() error { return script.Check() }); err != nil {
		return err
	}
	client, err := c.client()
	if err != nil {
		return err
	}

	var progress io.Writer = os.Stdout
	if c.JSON {
		progress = io.Discard
	}
	verdict, err := client.Test(context.Background(), script, progress)
	if err == nil && c.JSON {
		err = json.NewEncoder(os.Stdout).Encode(verdict)
	}

	if err != nil {
		return err
	}
	if !verdict.Passed {
		return fmt.Errorf("%d of %d chats failed", verdict.Failed, verdict.Total)
	}
	fmt.Fprintf(progress, "%d of %[1]d chats passed\n", verdict.Total)
	return nil
}
