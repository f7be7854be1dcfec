package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/turnway/turnway/internal/config"
)

// storage holds the flags that find a server's data.
type storage struct {
	Config   string `placeholder:"FILE" help:"The config file ($$TURNWAY_CONFIG)."`
	Database string `placeholder:"PATH_OR_URL" help:"A SQLite file or a postgres:// URL (default: ./turnway.db) ($$TURNWAY_DATABASE)."`
}

// withDatabase finds the server's database for work that must tidy up after Ctrl-C.
func (s storage) withDatabase(work func(ctx context.Context, database string) error) error {
	settings, err := config.Load(config.Options{File: s.Config, Database: s.Database})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return work(ctx, settings.Database)
}
