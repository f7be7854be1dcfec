package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/turnway/turnway/gateway"
)

type serveCommand struct {
	Config   string `placeholder:"FILE" help:"The config file. Without one, the demo agent is served."`
	Listen   string `placeholder:"ADDR" help:"The host and port to listen on (127.0.0.1:8080)."`
	Database string `placeholder:"PATH_OR_URL" help:"A SQLite file or a postgres:// URL (./turnway.db)."`
	Redis    string `placeholder:"URL" help:"The Redis that joins this node to the others."`
	ModelURL string `placeholder:"URL" help:"An OpenAI-compatible server, for the default model role."`
	Model    string `placeholder:"NAME" help:"The model of the default role."`

	LogFormat string     `enum:"text,json" default:"text" env:"TURNWAY_LOG_FORMAT" help:"text or json."`
	LogLevel  slog.Level `default:"info" env:"TURNWAY_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error."`
}

func (c *serveCommand) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

func (c *serveCommand) Run() error {
	signals := stopSignals()
	keepHeapHeadroom()
	slog.SetDefault(c.logger()) // also for what libraries log
	g, err := gateway.New(gateway.Config{
		File:     c.Config,
		Listen:   c.Listen,
		Database: c.Database,
		Redis:    c.Redis,
		ModelURL: c.ModelURL,
		Model:    c.Model,
	})
	if err != nil {
		return err
	}

	fmt.Print(g.Banner())
	served := make(chan error, 1)
	go func() { served <- g.Serve() }()
	select {
	case err = <-served:
	case <-signals:
	}

	// A second signal ends the process without waiting for the shutdown.
	go func() {
		<-signals
		os.Exit(exitInterrupted)
	}()
	return errors.Join(err, g.Shutdown(context.Background()))
}
