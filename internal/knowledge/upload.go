package knowledge

import (
	"bytes"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
)

const (
	maxName = 255
	// Every node holds every upload in memory.
	maxAgentBytes = 256 << 20
)

const (
	advanceClock = `UPDATE knowledge_clock SET tick = tick + 1`
	recordChange = `INSERT INTO knowledge_changes (agent, tick) VALUES ($1, (SELECT tick FROM knowledge_clock))
		ON CONFLICT (agent) DO UPDATE SET tick = excluded.tick`
	storeDocument = `INSERT INTO knowledge_documents (agent, id, name, library, updated_at, content, tick)
		VALUES ($1, $2, $3, $4, $5, $6, (SELECT tick FROM knowledge_clock))
		ON CONFLICT (agent, id) DO UPDATE SET library = excluded.library, updated_at = excluded.updated_at,
			content = excluded.content, tick = excluded.tick`
)

// Put stores an upload, in place of any with the same name, whose extension
// gives the format. A file that cannot be read is refused and changes nothing.
func (b *Base) Put(ctx context.Context, agentID, library, name string, content []byte) (Document, error) {
	library, err := ParseLibrary(library)
	if err != nil {
		return Document{}, err
	}
	name = norm.NFC.String(strings.TrimSpace(name))
	if !validName(name) {
		return Document{}, fault.At("name", "must be a file name of at most %d bytes, such as returns.md", maxName)
	}

	info := Document{
		ID:        documentID(SourceUpload, name),
		Name:      name,
		Library:   library,
		Source:    SourceUpload,
		UpdatedAt: time.Now().UnixMilli(),
	}
	d, err := newDocument(info, name, content)
	if err != nil {
		return Document{}, err
	}

	c := b.collectionOf(agentID)
	if c.uploadedBytes(d.ID)+d.Bytes > maxAgentBytes {
		return Document{}, fault.New(fault.TooLarge,
			"an agent's uploads may take up %d MiB; delete some first", maxAgentBytes>>20)
	}
	if err := b.store(ctx, agentID, d, content); err != nil {
		return Document{}, err
	}

	c.add(d)
	b.awaitEmbedding(ctx, b.embed(agentID, []*document{d}))
	return d.Document, nil
}

func validName(name string) bool {
	printable := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	return printable && name != "" && len(name) <= maxName
}

// store writes an upload to the database, and sets its version.
func (b *Base) store(ctx context.Context, agentID string, d *document, content []byte) error {
	return b.db.Tx(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, advanceClock+` RETURNING tick`).Scan(&d.version); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, storeDocument, agentID, d.ID, d.Name, d.Library, d.UpdatedAt, bytes.Clone(content))
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, recordChange, agentID)
		return err
	})
}

func (c *collection) uploadedBytes(exceptID string) (total int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, d := range c.documents {
		if d.Source == SourceUpload && id != exceptID {
			total += d.Bytes
		}
	}
	return total
}

// Delete removes an upload, given its id, and its embeddings.
func (b *Base) Delete(ctx context.Context, agentID, documentID string) error {
	missing := fault.New(fault.NotFound, "the agent has no document with this id")
	if !utf8.ValidString(documentID) || strings.ContainsRune(documentID, 0) {
		return missing
	}

	ix, err := b.indexOf(ctx, agentID)
	if err != nil {
		return err
	}
	isMounted := func(d *document) bool { return d.ID == documentID && d.Source == SourceConfig }
	if slices.ContainsFunc(ix.documents, isMounted) {
		return fault.New(fault.Conflict, "this document comes from the config file; remove it there")
	}

	deleted, err := b.erase(ctx, []any{agentID, documentID},
		`DELETE FROM knowledge_documents WHERE agent = $1 AND id = $2`,
		`DELETE FROM knowledge_embeddings WHERE agent = $1 AND document = $2`)
	if err == nil && deleted == 0 {
		return missing
	}
	return err
}

// DeleteAgent removes all of an agent's uploads and embeddings.
func (b *Base) DeleteAgent(ctx context.Context, agentID string) error {
	_, err := b.erase(ctx, []any{agentID},
		`DELETE FROM knowledge_documents WHERE agent = $1`,
		`DELETE FROM knowledge_embeddings WHERE agent = $1`)
	return err
}

// erase returns how many documents it deleted. args starts with the agent's id.
func (b *Base) erase(ctx context.Context, args []any, deleteDocuments, deleteEmbeddings string) (int64, error) {
	changed, err := b.db.Batch(ctx, []db.Statement{
		{SQL: advanceClock},
		{SQL: deleteDocuments, Args: args},
		{SQL: deleteEmbeddings, Args: args},
		{SQL: recordChange, Args: args[:1]},
	})
	if err != nil {
		return 0, err
	}
	if c, ok := b.collections.Load(args[0]); ok {
		c.(*collection).changes.Add(1)
	}
	return changed[1], nil
}
