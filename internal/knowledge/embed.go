package knowledge

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	embedBatch       = 32
	embedConcurrency = 2
	// embedWait is how long a start or an upload waits; the work then goes on in the background.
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
	b.background(func() { b.embedUntilDone(agentID, missing, tried) })
	return tried
}

// embedUntilDone closes tried when it has finished, or when it first fails.
func (b *Base) embedUntilDone(agentID string, missing []*passage, tried chan<- struct{}) {
	signal := sync.OnceFunc(func() { close(tried) })
	defer signal()
	for wait := outagePause; ; wait = min(2*wait, time.Minute) {
		missing = b.embedPassages(agentID, missing)
		if len(missing) == 0 {
			return
		}
		signal()

		select {
		case <-b.lifetime.Done():
			return
		case <-time.After(wait):
		}
		// The failed batch goes last, so that one that the provider always refuses does not hold up the rest.
		n := min(embedBatch, len(missing))
		missing = append(missing[n:], missing[:n]...)
	}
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

// embedBatch reports whether the batch got its vectors.
func (b *Base) embedBatch(agentID string, batch []*passage) bool {
	select {
	case b.embedSlots <- struct{}{}:
		defer func() { <-b.embedSlots }()
	case <-b.lifetime.Done():
		return false
	}
	if b.inOutage() {
		return false
	}

	texts := make([]string, len(batch))
	for i, p := range batch {
		texts[i] = p.embeddedText()
	}
	vectors, err := b.embedder.Embed(b.lifetime, texts)
	if err != nil {
		b.noteOutage(b.lifetime, err)
		return false
	}

	for i, p := range batch {
		vector := normalize(vectors[i])
		p.vector.Store(&vector)
	}
	b.storeVectors(agentID, batch)
	return true
}

func (p *passage) embeddedText() string {
	if p.title == "" {
		return p.text
	}
	return p.title + "\n\n" + p.text
}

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
		normalize(vector)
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
