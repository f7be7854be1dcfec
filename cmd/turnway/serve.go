package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/turnway/turnway/gateway"
)

type serveCommand struct {
	Config   string `placeholder:"FILE" help:"The config file. Without one, the demo agent is served."`
	Listen   string `placeholder:"ADDR" help:"The host and port to listen on (127.0.0.1:8080)."`
	Database string `placeholder:"PATH_OR_URL" help:"A SQLite file or a postgres:// URL (./turnway.db)."`
	Redis    string `placeholder:"URL" help:"The Redis that joins this node to the others."`
	ModelURL string `placeholder:"URL" help:"An OpenAI-compatible server, for the default model role."`
	Model    string `placeholder:"NAME" help:"The model of the default role."`
}

func (c *serveCommand) Run() error {
	signals := stopSignals()
	g, err := gateway.New(gateway.Config{
		File: c.Config, Listen: c.Listen, Database: c.Database, Redis: c.Redis, ModelURL: c.ModelURL, Model: c.Model,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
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
	go func() {
		<-signals
		os.Exit(exitInterrupted)
	}()
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	return errors.Join(err, g.Shutdown(ctx))
}
