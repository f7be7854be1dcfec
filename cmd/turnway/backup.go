package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/store/db"
)

type backupCommand struct {
	storage
	File string `arg:"" help:"The new file to write."`
}

func (c *backupCommand) Run() error {
	return c.withDatabase(func(ctx context.Context, path string) error {
		if err := db.Backup(ctx, path, c.File); err != nil {
			return err
		}
		fmt.Printf("Backed up %s to %s\n", path, c.File)
		return nil
	})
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
