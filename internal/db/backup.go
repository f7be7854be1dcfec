package db

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Backup copies a SQLite database, as of one moment and in the format it has,
// to a new file. A server may go on writing meanwhile. The file appears only
// once it is whole, checked and on disk.
func Backup(ctx context.Context, path, file string) error {
	if IsPostgres(path) {
		return errors.New("the database is PostgreSQL; back it up with pg_dump")
	}
	_, err := os.Lstat(file)
	if err == nil {
		return fmt.Errorf("%s exists already; give the name of a new file", file)
	}

	source, err := inspectSource(ctx, path)
	if err != nil {
		return err
	}
	defer source.Close()

	if err := source.copyTo(ctx, file); err != nil {
		return fmt.Errorf("back up to %s: %w", file, err)
	}
	return nil
}

func (i *Inspection) copyTo(ctx context.Context, file string) error {
	file, err := filepath.Abs(file) // SQLite would take a name that begins with file: for a URI
	if err != nil {
		return err
	}

	folder, err := os.Open(filepath.Dir(file))
	if err != nil {
		return fmt.Errorf("its folder: %w", err)
	}
	defer folder.Close()

	partial, err := os.CreateTemp(folder.Name(), ".turnway-backup-*") // only its owner can read it
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // gone already after a success

	_, err = i.reader.ExecContext(ctx, `VACUUM INTO $1`, partial.Name())
	err = errors.Join(err, partial.Sync(), partial.Close())
	if err != nil {
		return err
	}

	copied, err := Inspect(ctx, partial.Name())
	if err != nil {
		return err
	}
	if err := errors.Join(copied.Verify(ctx), copied.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name has been taken meanwhile.
	if err := os.Link(partial.Name(), file); err != nil {
		return err
	}
	if err := os.Remove(partial.Name()); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder
	}
	return folder.Sync()
}
