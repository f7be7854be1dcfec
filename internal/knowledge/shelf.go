package knowledge

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnway/turnway/internal/base/periodic"
)

const pollInterval = 500 * time.Millisecond

// A shelf is one agent's documents on this node.
type shelf struct {
	agent string
	// changes counts what has happened to the documents. The index is current
	// while it was built from the same count.
	changes atomic.Int64
	index   atomic.Pointer[index]

	mu        sync.Mutex
	documents map[string]*document // by id
}

var emptyIndex = &index{}

func (b *Base) shelfOf(agentID string) *shelf {
	s, _ := b.shelves.LoadOrStore(agentID, &shelf{agent: agentID, documents: map[string]*document{}})
	return s.(*shelf)
}

// add puts documents on the shelf, in place of any with the same ids.
func (s *shelf) add(documents ...*document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range documents {
		s.remove(d.ID)
		s.documents[d.ID] = d
	}
	s.changes.Add(1)
}

// remove needs s.mu.
func (s *shelf) remove(id string) {
	if old := s.documents[id]; old != nil {
		old.removed.Store(true)
		delete(s.documents, id)
	}
}

// indexOf returns an index that has every change this node knows of.
func (b *Base) indexOf(ctx context.Context, agentID string) (*index, error) {
	found, ok := b.shelves.Load(agentID)
	if !ok {
		return emptyIndex, nil
	}
	s := found.(*shelf)
	wanted := s.changes.Load()
	if ix := s.index.Load(); ix != nil && ix.changes >= wanted {
		return ix, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ix := s.index.Load(); ix != nil && ix.changes >= wanted {
		return ix, nil
	}
	changes := s.changes.Load()
	if b.db != nil {
		if err := b.loadUploads(ctx, s); err != nil {
			return nil, err
		}
	}
	ix := newIndex(slices.Collect(maps.Values(s.documents)), changes)
	s.index.Store(ix)
	return ix, nil
}

// loadUploads brings the shelf in line with the database. It needs s.mu.
func (b *Base) loadUploads(ctx context.Context, s *shelf) error {
	ticks := map[string]int64{}
	err := b.db.Rows(ctx, `SELECT id, tick FROM knowledge_documents WHERE agent = $1`, []any{s.agent}, func(rows *sql.Rows) error {
		var id string
		var tick int64
		err := rows.Scan(&id, &tick)
		ticks[id] = tick
		return err
	})
	if err != nil {
		return err
	}
	for id, d := range s.documents {
		if d.Source == SourceUpload && d.tick != ticks[id] {
			s.remove(id)
		}
	}
	var loaded []*document
	defer func() { b.embed(s.agent, loaded) }()
	for id := range ticks {
		if s.documents[id] != nil {
			continue
		}
		d, err := b.loadUpload(ctx, s.agent, id)
		if err != nil {
			return err
		}
		if d != nil {
			s.documents[id] = d
			loaded = append(loaded, d)
		}
	}
	return nil
}

// loadUpload returns nil for a document that has just gone or cannot be read.
func (b *Base) loadUpload(ctx context.Context, agentID, id string) (*document, error) {
	const query = `SELECT name, library, tick, updated_at, content FROM knowledge_documents WHERE agent = $1 AND id = $2`
	info := Document{ID: id, Source: SourceUpload}
	var tick int64
	var content []byte
	found, err := b.db.Row(ctx, query, []any{agentID, id}, &info.Name, &info.Library, &tick, &info.UpdatedAt, &content)
	if err != nil || !found {
		return nil, err
	}
	d, err := newDocument(info, info.Name, content)
	if err != nil {
		b.log.Error("a stored document cannot be read; upload it again", "agent", agentID, "error", err)
		return nil, nil
	}
	d.tick = tick
	return d, nil
}

// follow watches for changes made on any node.
func (b *Base) follow(tick int64) {
	periodic.Run(b.life, pollInterval, func() { tick = b.poll(tick) })
}

// poll marks the shelves that changed after a tick, and returns the newest tick.
func (b *Base) poll(after int64) int64 {
	var changed []string
	newest := after
	err := b.db.Rows(b.life, `SELECT agent, tick FROM knowledge_changes WHERE tick > $1`, []any{after}, func(rows *sql.Rows) error {
		var agentID string
		var tick int64
		err := rows.Scan(&agentID, &tick)
		changed = append(changed, agentID)
		newest = max(newest, tick)
		return err
	})
	if err != nil {
		b.log.Debug("cannot check for new knowledge", "error", err)
		return after
	}
	for _, agentID := range changed {
		b.shelfOf(agentID).changes.Add(1)
	}
	if len(changed) > 0 {
		b.background(func() {
			for _, agentID := range changed {
				if b.life.Err() == nil {
					_, _ = b.indexOf(b.life, agentID) // spares a turn the wait; a search tries again
				}
			}
		})
	}
	return newest
}
