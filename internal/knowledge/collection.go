package knowledge

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// A collection is one agent's documents on this node.
type collection struct {
	agent string
	// changes counts what has happened to the documents. The index is current
	// while it was built from the same count.
	changes atomic.Int64
	index   atomic.Pointer[index]

	mu        sync.Mutex
	documents map[string]*document // by id
}

var emptyIndex = &index{}

func (b *Base) collectionOf(agentID string) *collection {
	empty := &collection{agent: agentID, documents: map[string]*document{}}
	c, _ := b.collections.LoadOrStore(agentID, empty)
	return c.(*collection)
}

// add puts documents in the collection, in place of any with the same ids.
func (c *collection) add(documents ...*document) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range documents {
		c.remove(d.ID)
		c.documents[d.ID] = d
	}
	c.changes.Add(1)
}

// remove must be called with c.mu held.
func (c *collection) remove(id string) {
	if old := c.documents[id]; old != nil {
		old.removed.Store(true)
		delete(c.documents, id)
	}
}

// indexOf returns an index that has every change this node knows of.
func (b *Base) indexOf(ctx context.Context, agentID string) (*index, error) {
	found, ok := b.collections.Load(agentID)
	if !ok {
		return emptyIndex, nil
	}

	c := found.(*collection)
	wanted := c.changes.Load()
	if ix := c.index.Load(); ix != nil && ix.changes >= wanted {
		return ix, nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if ix := c.index.Load(); ix != nil && ix.changes >= wanted {
		return ix, nil
	}

	changes := c.changes.Load()
	if b.db != nil {
		if err := b.loadUploads(ctx, c); err != nil {
			return nil, err
		}
	}
	ix := newIndex(slices.Collect(maps.Values(c.documents)), changes)
	c.index.Store(ix)
	return ix, nil
}

// loadUploads brings the collection in line with the database. The caller holds c.mu.
func (b *Base) loadUploads(ctx context.Context, c *collection) error {
	versions, err := b.uploadVersions(ctx, c.agent)
	if err != nil {
		return err
	}
	for id, d := range c.documents {
		if d.Source == SourceUpload && d.version != versions[id] {
			c.remove(id)
		}
	}

	var loaded []*document
	defer func() { b.embed(c.agent, loaded) }()
	for id := range versions {
		if c.documents[id] != nil {
			continue
		}
		d, err := b.loadUpload(ctx, c.agent, id)
		if err != nil {
			return err
		}
		if d != nil {
			c.documents[id] = d
			loaded = append(loaded, d)
		}
	}
	return nil
}

// uploadVersions returns the version of each of an agent's stored uploads, by id.
func (b *Base) uploadVersions(ctx context.Context, agentID string) (map[string]int64, error) {
	const query = `SELECT id, tick FROM knowledge_documents WHERE agent = $1`
	versions := map[string]int64{}
	err := b.db.Rows(ctx, query, []any{agentID}, func(rows *sql.Rows) error {
		var id string
		var version int64
		err := rows.Scan(&id, &version)
		versions[id] = version
		return err
	})
	return versions, err
}

// loadUpload returns nil for a document that has just gone or cannot be read.
func (b *Base) loadUpload(ctx context.Context, agentID, id string) (*document, error) {
	const query = `SELECT name, library, tick, updated_at, content FROM knowledge_documents
		WHERE agent = $1 AND id = $2`
	info := Document{ID: id, Source: SourceUpload}
	var version int64
	var content []byte
	args := []any{agentID, id}
	found, err := b.db.Row(ctx, query, args, &info.Name, &info.Library, &version, &info.UpdatedAt, &content)
	if err != nil || !found {
		return nil, err
	}

	d, err := newDocument(info, info.Name, content)
	if err != nil {
		b.log.Error("a stored document cannot be read; upload it again", "agent", agentID, "error", err)
		return nil, nil
	}
	d.version = version
	return d, nil
}
