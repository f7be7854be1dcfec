package db

import (
	"context"
	"database/sql"
	"sync"
)

// A pool keeps SQLite's statements prepared; pgx does that itself.
type pool struct {
	*sql.DB
	prepares   bool
	statements sync.Map // query → *sql.Stmt
}

func (p *pool) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := p.statements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := p.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	earlier, raced := p.statements.LoadOrStore(query, stmt)
	if raced {
		return earlier.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func (p *pool) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	if !p.prepares {
		return p.QueryContext(ctx, query, args...)
	}
	stmt, err := p.prepared(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args...)
}
