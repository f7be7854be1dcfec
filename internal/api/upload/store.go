// Package upload keeps the files that users give to a form's file field.
//
// A file lives in the database, so any node serves it, and it is erased with
// its session. Whoever has its URL may read it.
package upload

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/stream"
)

// MaxFileBytes bounds one file.
const MaxFileBytes = 5 << 20

const (
	unusedLifetime = time.Hour
	sweepInterval  = 5 * time.Minute
)

// Options are the services that a Service uses, and its limits. Fill in every field.
type Options struct {
	Guard    *access.Guard
	Sessions *session.Store
	Meters   *limit.Meters
	// Downloads meters the files that an address reads, apart from its chats.
	Downloads *limit.History
	Limits    limit.Config
	// BaseURL is the server's own, with which files' URLs start.
	BaseURL string
	Logger  *slog.Logger
	// OnRefusal is told of each error that a client gets.
	OnRefusal func(error)
}

// A Service stores and serves uploads.
type Service struct {
	Options
	db *db.DB
	// perChat bounds the files of one chat on a page.
	perChat sessionQuota
}

// New returns a Service that is safe for concurrent use.
func New(o Options) *Service {
	o.BaseURL = strings.TrimRight(o.BaseURL, "/")
	return &Service{Options: o, db: o.Sessions.Log.DB(), perChat: sessionQuota{files: 20, bytes: 25 << 20}}
}

type file struct {
	name        string
	contentType string
	content     []byte
}

// put stores a file for a session, if every quota has room.
func (s *Service) put(ctx context.Context, head stream.Head, f file, perSession sessionQuota) (id string, err error) {
	id = strings.ToLower(rand.Text())
	size := len(f.content)
	var batch []db.Statement
	if s.db.Postgres() {
		// SQLite has one writer; here the lock keeps two uploads from taking the same room.
		batch = append(batch, db.Statement{SQL: `SELECT pg_advisory_xact_lock(hashtext('turnway uploads'))`})
	}

	room := s.roomFor(head, size, perSession)
	insert := db.Statement{
		SQL: `INSERT INTO uploads (id, session, size, expires_at, name, content_type, content)
			SELECT $9, $1, $10, ` + s.db.Now() + ` + $11, $12, $13, $14
			WHERE ` + strings.Join(quotaConditions, " AND "),
		Args: append(room, id, size, unusedLifetime.Milliseconds(), f.name, f.contentType, f.content),
	}
	charge := db.Statement{
		SQL:  `INSERT INTO upload_charges (upload, account, agent, size) SELECT id, $2, $3, $4 FROM uploads WHERE id = $1`,
		Args: []any{id, head.Account, head.Agent, chargedSize(size)},
	}

	changed, err := s.db.Batch(ctx, append(batch, insert, charge))
	if db.IsMissingParent(err) {
		return id, session.ErrNotFound()
	}
	if err == nil && changed[len(changed)-1] == 0 {
		err = s.whyRefused(ctx, head, size, perSession)
	}
	return id, err
}

func (s *Service) get(ctx context.Context, id string) (f file, found bool, err error) {
	const query = `SELECT name, content_type, content FROM uploads WHERE id = $1`
	found, err = s.db.Row(ctx, query, []any{id}, &f.name, &f.contentType, &f.content)
	return f, found, err
}
