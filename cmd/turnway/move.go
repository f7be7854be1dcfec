package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/stream"
)

type moveCommand struct {
	storage
	URL string `arg:"" help:"The postgres:// URL of an empty database. Its password may be in $$PGPASSWORD."`
}

func (c *moveCommand) Run() error {
	return c.withDatabase(func(ctx context.Context, path string) error {
		rows, err := db.Move(ctx, path, c.URL, stream.RunningNodes)
		if err != nil {
			return err
		}
		for _, table := range slices.Sorted(maps.Keys(rows)) {
			fmt.Printf("%10d  %s\n", rows[table], table)
		}
		fmt.Printf("Copied %s, which is unchanged. Now set the server's database to the PostgreSQL URL.\n", path)
		return nil
	})
}
