package main

import (
	"context"
	"fmt"

	"github.com/turnway/turnway/internal/db"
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
