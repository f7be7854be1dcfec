package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/db/vault"
	"github.com/turnway/turnway/stream"
)

const database = "database"

// checkDatabase also returns the database's id, if it has one.
func checkDatabase(ctx context.Context, settings *config.Config) (_ Finding, id string) {
	name := "PostgreSQL"
	check := checkPostgres
	if !db.IsPostgres(settings.Database) {
		name = "SQLite at " + settings.Database
		check = checkSQLite
		if finding, final := checkFile(settings.Database); final {
			return finding, ""
		}
	}

	d, err := db.Inspect(ctx, settings.Database)
	if db.IsFull(err) {
		return noRoom(err, settings.Database), ""
	}
	if err != nil {
		return failed(database, err, openingAdvice(err, settings.Database)), ""
	}
	defer d.Close()
	if advice, err := check(ctx, d); err != nil {
		return failed(database, err, advice), d.ID
	}
	if err := d.CheckRoom(ctx); err != nil {
		return noRoom(err, settings.Database), d.ID
	}
	if d.ID == "" {
		return Finding{Part: database, Found: name + ", not used yet; serve will make its tables"}, ""
	}
	if err := vault.Check(ctx, d.DB, settings.SecretKey); err != nil {
		const advice = "Set secretKey, or TURNWAY_SECRET_KEY, to the value that this database was locked with."
		return failed(database, err, advice), d.ID
	}

	nodes, err := stream.RunningNodes(ctx, settings.Database)
	if err != nil {
		return failed(database, err, "Give this user the rights to Turnway's tables."), d.ID
	}
	found := fmt.Sprintf("%s, format %d, nodes running: %d", name, d.Format, nodes)
	if d.Format < db.Format() {
		found += fmt.Sprintf("; serve will upgrade it to format %d, so back it up first", db.Format())
	}
	return Finding{Part: database, Found: found}, d.ID
}

// checkFile returns a final finding if the file is missing or cannot be written.
func checkFile(path string) (_ Finding, final bool) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		_ = file.Close() // nothing was written
		return Finding{}, false
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return failed(database, err, "Set database to the path of a file that the server's user can write."), true
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return failed(database, err, "Make that folder, or correct the database's path."), true
	}
	if err := db.CheckRoomFor(path); err != nil {
		return noRoom(err, path), true
	}
	return Finding{Part: database, Found: "there is no " + path + " yet; serve will make it"}, true
}

// noRoom is the finding for a trial write that failed.
func noRoom(err error, target string) Finding {
	if !db.IsFull(err) {
		return failed(database, err, "Check that the server's user can write to the database and its folder.")
	}
	advice := "Free some space on that disk, raise its quota or the limit on file size, or erase sessions."
	if db.IsPostgres(target) {
		advice = "Give PostgreSQL's disk more space. Erasing sessions makes room only after a VACUUM."
	}
	return failed(database, fmt.Errorf("its disk is full: %w", err), advice)
}

func openingAdvice(err error, target string) string {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, db.ErrNewer):
		return "Install the release that last ran on it, or restore a backup from before that upgrade."
	case errors.Is(err, db.ErrStatementPooling):
		return "Change pool_mode in pgbouncer.ini, or connect to PostgreSQL directly."
	case !db.IsPostgres(target):
		return "Check that this is Turnway's SQLite file. If it is, restore a backup."
	case !answered:
		return "Start PostgreSQL, or correct the host, port and sslmode in the database URL."
	case refusal.Code == "3D000": // invalid_catalog_name
		return "Make the database with createdb, or correct its name in the URL."
	}
	return "Check the user and password in the database URL, that user's rights, and the server's pg_hba.conf."
}

func checkSQLite(ctx context.Context, d *db.Inspection) (advice string, err error) {
	if d.Format == 0 && len(d.Tables) > 0 {
		return "Give Turnway a file of its own.", errors.New("the file holds another program's tables")
	}
	return "Stop the server and restore a backup.", d.Verify(ctx)
}

func checkPostgres(ctx context.Context, d *db.Inspection) (advice string, err error) {
	var readOnly, mayCreate, syncs bool
	const query = `SELECT current_setting('transaction_read_only') = 'on',
		COALESCE(has_schema_privilege(current_schema(), 'CREATE'), FALSE),
		current_setting('fsync') = 'on'`
	_, err = d.Row(ctx, query, nil, &readOnly, &mayCreate, &syncs)
	switch {
	case err != nil:
		return "See PostgreSQL's own log.", err
	case readOnly:
		return "Point the database URL at the primary, and not at a replica.", errors.New("it is read-only")
	case !mayCreate && d.Format < db.Format():
		return "Make this user the database's owner, or run GRANT CREATE ON SCHEMA public for it.",
			errors.New("this user may not make tables")
	case !syncs:
		return "Set fsync = on in postgresql.conf.", errors.New("fsync is off, so a crash can lose acknowledged messages")
	}
	return "", nil
}
