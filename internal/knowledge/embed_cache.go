package knowledge

import (
	"database/sql"
	"encoding/binary"

	"github.com/turnway/turnway/internal/db"
)

const (
	selectVectors = `SELECT hash, vector FROM knowledge_embeddings WHERE agent = $1 AND document = $2`
	insertVector  = `INSERT INTO knowledge_embeddings (agent, document, hash, vector) VALUES ($1, $2, $3, $4)
		ON CONFLICT DO NOTHING`
	deleteVector          = `DELETE FROM knowledge_embeddings WHERE agent = $1 AND document = $2 AND hash = $3`
	deleteOrphanedVectors = `DELETE FROM knowledge_embeddings WHERE agent = $1 AND document = $2
		AND NOT EXISTS (SELECT 1 FROM knowledge_documents WHERE agent = $1 AND id = $2)`
)

// storeVectors puts the vectors of passages in the database, so that a restart need not embed them again.
func (b *Base) storeVectors(agentID string, passages []*passage) {
	var writes []db.Statement
	for i, p := range passages {
		encoded, _ := binary.Append(nil, binary.LittleEndian, *p.vector.Load()) // float32s always encode
		writes = append(writes, db.Statement{SQL: insertVector, Args: []any{agentID, p.doc.ID, b.hashOf(p), encoded}})

		// An upload may have been deleted while it was being embedded.
		lastOfDocument := i == len(passages)-1 || passages[i+1].doc != p.doc
		if lastOfDocument && p.doc.Source == SourceUpload {
			writes = append(writes, db.Statement{SQL: deleteOrphanedVectors, Args: []any{agentID, p.doc.ID}})
		}
	}

	if _, err := b.db.Batch(b.lifetime, writes); err != nil && b.lifetime.Err() == nil {
		b.log.Warn("cannot store embeddings", "agent", agentID, "error", err)
	}
}

// loadVectors takes a document's vectors from the cache, and drops those of its earlier versions.
func (b *Base) loadVectors(agentID string, d *document) error {
	byHash := map[string][]*passage{}
	for _, p := range d.passages {
		hash := b.hashOf(p)
		byHash[hash] = append(byHash[hash], p)
	}

	var outdated []db.Statement
	err := b.db.Rows(b.lifetime, selectVectors, []any{agentID, d.ID}, func(rows *sql.Rows) error {
		var hash string
		var encoded sql.RawBytes
		if err := rows.Scan(&hash, &encoded); err != nil {
			return err
		}
		if byHash[hash] == nil {
			outdated = append(outdated, db.Statement{SQL: deleteVector, Args: []any{agentID, d.ID, hash}})
		}
		vector := make([]float32, len(encoded)/4)
		_, err := binary.Decode(encoded, binary.LittleEndian, vector)
		for _, p := range byHash[hash] {
			p.vector.Store(&vector)
		}
		return err
	})
	if err == nil && len(outdated) > 0 {
		_, err = b.db.Batch(b.lifetime, outdated)
	}
	return err
}

// hashOf returns the key of a passage's vector in the cache.
func (b *Base) hashOf(p *passage) string { return digest(b.embedder.Name(), p.embeddedText()) }
