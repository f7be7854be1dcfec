package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/db"
)

type keysCommand struct {
	Create keysCreate `cmd:"" help:"Make a key and print it, once."`
	List   keysList   `cmd:"" help:"List the keys, without their secrets."`
	Revoke keysRevoke `cmd:"" help:"End a key, at once on every node."`
}

// withKeys works on the database itself, so no server need be running. A
// missing file is usually a typo or the wrong folder, so it is made only if
// mayCreate is set and somebody has named it.
func (s storage) withKeys(mayCreate bool, use func(context.Context, *keys.Store) error) error {
	settings, err := config.Load(config.Options{File: s.Config, Database: s.Database})
	if err != nil {
		return err
	}
	named := settings.File != "" || s.Database != "" || os.Getenv("TURNWAY_DATABASE") != ""
	_, err = os.Stat(settings.Database)
	missing := !db.IsPostgres(settings.Database) && errors.Is(err, fs.ErrNotExist)
	if missing && (!mayCreate || !named) {
		return fmt.Errorf("there is no %s; run this in the server's folder, or give its --config or --database", settings.Database)
	}

	ctx := context.Background()
	d, err := db.Open(ctx, settings.Database)
	if err != nil {
		return err
	}
	if missing {
		fmt.Fprintf(os.Stderr, "There was no %s, so a new database was made there.\n", settings.Database)
	}
	return errors.Join(use(ctx, keys.NewStore(d, settings.Keys)), d.Close())
}

type keysCreate struct {
	storage
	User     string   `required:"" placeholder:"NAME" help:"The key's user."`
	Account  string   `placeholder:"NAME" help:"The user's account (default: default)."`
	Admin    bool     `help:"Let the key manage the account's keys, and its agents that have no owner."`
	Scopes   []string `aliases:"scope" placeholder:"SCOPE" help:"Any of ${scopes}."`
	Markings []string `aliases:"marking" placeholder:"MARKING" help:"The markings that the key holds."`
	Label    string   `placeholder:"TEXT" help:"What the key is for."`
}

func (c *keysCreate) Run() error {
	return c.withKeys(true, func(ctx context.Context, store *keys.Store) error {
		key, secret, err := store.Create(ctx, keys.Grant{
			Label:    c.Label,
			User:     c.User,
			Account:  c.Account,
			Admin:    c.Admin,
			Scopes:   c.Scopes,
			Markings: c.Markings,
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "Made %s for user %s of account %s. It is shown only this once:\n", key.ID, key.User, key.Account)
		fmt.Println(secret)
		return nil
	})
}

type keysList struct {
	storage
	Account string `placeholder:"NAME" help:"List only this account's keys."`
}

func (c *keysList) Run() error {
	return c.withKeys(false, func(ctx context.Context, store *keys.Store) error {
		list, err := store.List(ctx, c.Account)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tUSER\tACCOUNT\tADMIN\tSCOPES\tMARKINGS\tCREATED\tLABEL")
		for _, key := range list {
			created := "(config file)"
			if !key.ReadOnly {
				created = key.CreatedAt.Format(time.DateOnly)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%t\t%s\t%s\t%s\t%s\n",
				key.ID, key.User, key.Account, key.Admin, cell(key.Scopes...), cell(key.Markings...), created, cell(key.Label))
		}
		return table.Flush()
	})
}

func cell(values ...string) string { return cmp.Or(strings.Join(values, ","), "-") }

type keysRevoke struct {
	storage
	ID string `arg:"" help:"The key's id, from the list."`
}

func (c *keysRevoke) Run() error {
	return c.withKeys(false, func(ctx context.Context, store *keys.Store) error {
		if err := store.Revoke(ctx, "", c.ID); err != nil {
			return err
		}
		fmt.Println("Revoked", c.ID)
		return nil
	})
}
