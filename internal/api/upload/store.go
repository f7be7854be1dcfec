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
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/session"
)

// MaxFileBytes bounds one file.
const MaxFileBytes = 5 << 20

// A quota bounds a set of files.
type quota struct {
	files int64
	bytes int64
}

const (
	unusedLifetime = time.Hour
	sweepInterval  = 5 * time.Minute
)

// A Service stores and serves uploads.
type Service struct {
	db       *db.DB
	guard    *access.Guard
	sessions *session.Store
	baseURL  string
	logger   *slog.Logger

	perSession quota
	total      quota
}

// New returns a Service whose URLs start with baseURL, the server's own.
func New(d *db.DB, guard *access.Guard, sessions *session.Store, baseURL string, logger *slog.Logger) *Service {
	return &Service{
		db:         d,
		guard:      guard,
		sessions:   sessions,
		baseURL:    strings.TrimRight(baseURL, "/"),
		logger:     logger,
		perSession: quota{files: 20, bytes: 25 << 20},
		total:      quota{files: 50_000, bytes: 2 << 30},
	}
}

type file struct {
	name        string
	contentType string
	content     []byte
}

// put stores a file for the session with this row id, if both quotas have room.
func (s *Service) put(ctx context.Context, sessionID int64, f file) (id string, err error) {
	id = strings.ToLower(rand.Text())
	size := int64(len(f.content))
	var batch []db.Statement
	if s.db.Postgres() {
		// SQLite has one writer; here the lock keeps two uploads from taking the same room.
		batch = append(batch, db.Statement{SQL: `SELECT pg_advisory_xact_lock(hashtext('turnway uploads'))`})
	}

	batch = append(batch, db.Statement{
		SQL: `INSERT INTO uploads (id, session, size, expires_at, name, content_type, content)
			SELECT $1, $2, $3, ` + s.db.Now() + ` + $4, $5, $6, $7
			WHERE (SELECT COUNT(*) < $8 AND COALESCE(SUM(size), 0) <= $9 FROM uploads WHERE session = $2)
			AND (SELECT COUNT(*) < $10 AND COALESCE(SUM(size), 0) <= $11 FROM uploads)`,
		Args: []any{
			id, sessionID, size, unusedLifetime.Milliseconds(), f.name, f.contentType, f.content,
			s.perSession.files, s.perSession.bytes - size, s.total.files, s.total.bytes - size,
		},
	})
	changed, err := s.db.Batch(ctx, batch)
	if db.IsMissingParent(err) {
		return id, session.ErrNotFound()
	}
	if err == nil && changed[len(changed)-1] == 0 {
		err = s.whyRefused(ctx, sessionID, size)
	}
	return id, err
}

func (s *Service) whyRefused(ctx context.Context, sessionID, size int64) error {
	if _, err := s.sessions.LoadByID(ctx, sessionID); err != nil {
		return err
	}

	var held quota
	const query = `SELECT COUNT(*), COALESCE(SUM(size), 0) FROM uploads WHERE session = $1`
	if _, err := s.db.Row(ctx, query, []any{sessionID}, &held.files, &held.bytes); err != nil {
		return err
	}
	if held.files >= s.perSession.files || held.bytes+size > s.perSession.bytes {
		return fault.New(fault.TooLarge, "a chat holds at most %d files and %d MB; start a new chat to send more",
			s.perSession.files, s.perSession.bytes>>20)
	}
	return fault.New(fault.Unavailable,
		"the server has no room for more files; its operator can make some by erasing old sessions")
}

func (s *Service) get(ctx context.Context, id string) (f file, found bool, err error) {
	const query = `SELECT name, content_type, content FROM uploads WHERE id = $1`
	found, err = s.db.Row(ctx, query, []any{id}, &f.name, &f.contentType, &f.content)
	return f, found, err
}
