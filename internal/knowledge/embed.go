package knowledge

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/store/db"
)

const (
	embedBatch       = 32
	embedConcurrency = 2
	// embedWait is how long a start or an upload waits; the work then goes on behind it.
	embedWait = 3 * time.Second
	// queryWait is how long a search waits for its question's embedding.
	queryWait = 2 * time.Second
	// outagePause is how long the embedder is left alone after it fails.
	outagePause = 5 * time.Second
)

// embed gives documents their vectors: at once from the cache, and the rest in
// the background, retrying until it has them. The channel is closed when that is
// done or first fails, and is nil if there is nothing to wait for.
func (b *Base) embed(agentID string, documents []*document) <-chan struct{} {
	if b.embedder == nil {
		return nil
	}
	var missing []*passage
	for _, d := range documents {
		if err := b.loadVectors(agentID, d); err != nil {
			b.log.Warn("cannot read stored embeddings", "agent", agentID, "error", err)
		}
		for _, p := range d.passages {
			if p.vector.Load() == nil {
				missing = append(missing, p)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	tried := make(chan struct{})
	b.background(func() {
		signal := sync.OnceFunc(func() { close(tried) })
		defer signal()
		for wait := outagePause; ; wait = min(2*wait, time.Minute) {
			missing = b.embedPassages(agentID, missing)
			if len(missing) == 0 {
				return
			}
			signal()
			select {
			case <-b.life.Done():
				return
			case <-time.After(wait):
			}
			// A batch that the provider always refuses must not hold up the rest.
			n := min(embedBatch, len(missing))
			missing = append(missing[n:], missing[:n]...)
		}
	})
	return tried
}

// awaitEmbedding skips the wait just after one has run out, so that a hung
// provider delays a start once and not once for each agent.
func (b *Base) awaitEmbedding(ctx context.Context, tried <-chan struct{}) {
	if tried == nil || time.Now().UnixNano() < b.noWaitUntil.Load() {
		return
	}
	select {
	case <-tried:
	case <-ctx.Done():
	case <-time.After(embedWait):
		b.noWaitUntil.Store(time.Now().Add(outagePause).UnixNano())
	}
}

// embedPassages stops at the first failure, and returns what is left to do.
func (b *Base) embedPassages(agentID string, passages []*passage) []*passage {
	for len(passages) > 0 {
		n := min(embedBatch, len(passages))
		batch := slices.DeleteFunc(slices.Clone(passages[:n]), func(p *passage) bool { return p.doc.removed.Load() })
		if len(batch) > 0 && !b.embedBatch(agentID, batch) {
			break
		}
		passages = passages[n:]
	}
	return passages
}

func (b *Base) embedBatch(agentID string, batch []*passage) bool {
	select {
	case b.embedSlots <- struct{}{}:
		defer func() { <-b.embedSlots }()
	case <-b.life.Done():
		return false
	}
	if b.inOutage() {
		return false
	}
	texts := make([]string, len(batch))
	for i, p := range batch {
		texts[i] = p.embeddedText()
	}
	vectors, err := b.embedder.Embed(b.life, texts)
	if err != nil {
		b.noteOutage(b.life, err)
		return false
	}
	var writes []db.Statement
	for i, p := range batch {
		vector := unit(vectors[i])
		p.vector.Store(&vector)
		encoded, _ := binary.Append(nil, binary.LittleEndian, vector) // float32s always encode
		writes = append(writes, db.Statement{
			SQL:  `INSERT INTO knowledge_embeddings (agent, document, hash, vector) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			Args: []any{agentID, p.doc.ID, b.hashOf(p), encoded},
		})
		if p.doc.Source == SourceUpload && (i == len(batch)-1 || batch[i+1].doc != p.doc) { // it may have been deleted meanwhile
			writes = append(writes, db.Statement{
				SQL: `DELETE FROM knowledge_embeddings WHERE agent = $1 AND document = $2
					AND NOT EXISTS (SELECT 1 FROM knowledge_documents WHERE agent = $1 AND id = $2)`,
				Args: []any{agentID, p.doc.ID},
			})
		}
	}
	if _, err := b.db.Batch(b.life, writes); err != nil && b.life.Err() == nil {
		b.log.Warn("cannot store embeddings", "agent", agentID, "error", err)
	}
	return true
}

// loadVectors takes d's vectors from the cache, and drops those of its earlier versions.
func (b *Base) loadVectors(agentID string, d *document) error {
	byHash := map[string][]*passage{}
	for _, p := range d.passages {
		hash := b.hashOf(p)
		byHash[hash] = append(byHash[hash], p)
	}
	var outdated []db.Statement
	const query = `SELECT hash, vector FROM knowledge_embeddings WHERE agent = $1 AND document = $2`
	err := b.db.Rows(b.life, query, []any{agentID, d.ID}, func(rows *sql.Rows) error {
		var hash string
		var encoded sql.RawBytes
		if err := rows.Scan(&hash, &encoded); err != nil {
			return err
		}
		if byHash[hash] == nil {
			outdated = append(outdated, db.Statement{
				SQL:  `DELETE FROM knowledge_embeddings WHERE agent = $1 AND document = $2 AND hash = $3`,
				Args: []any{agentID, d.ID, hash},
			})
		}
		vector := make([]float32, len(encoded)/4)
		_, err := binary.Decode(encoded, binary.LittleEndian, vector)
		for _, p := range byHash[hash] {
			p.vector.Store(&vector)
		}
		return err
	})
	if err == nil && len(outdated) > 0 {
		_, err = b.db.Batch(b.life, outdated)
	}
	return err
}

func (p *passage) embeddedText() string {
	if p.title == "" {
		return p.text
	}
	return p.title + "\n\n" + p.text
}

func (b *Base) hashOf(p *passage) string { return digest(b.embedder.Name(), p.embeddedText()) }

var errSlowEmbedder = errors.New("no embedding within " + queryWait.String())

// embedQueries returns nil where the search must go by keywords alone.
func (b *Base) embedQueries(ctx context.Context, texts []string) [][]float32 {
	if b.embedder == nil || b.inOutage() {
		return nil
	}
	bounded, cancel := context.WithTimeoutCause(ctx, queryWait, errSlowEmbedder)
	defer cancel()
	vectors, err := b.embedder.Embed(bounded, texts)
	if err != nil {
		b.noteOutage(ctx, err)
		return nil
	}
	for _, vector := range vectors {
		unit(vector)
	}
	return vectors
}

func (b *Base) inOutage() bool { return time.Now().UnixNano() < b.outageUntil.Load() }

// noteOutage ignores a failure that the end of ctx caused.
func (b *Base) noteOutage(ctx context.Context, err error) {
	if ctx.Err() == nil && !b.inOutage() {
		b.outageUntil.Store(time.Now().Add(outagePause).UnixNano())
		b.log.Warn("embeddings are unavailable; searching by keywords until they return", "error", err)
	}
}
