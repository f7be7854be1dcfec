// Package knowledge finds the passages of an agent's documents that bear on a
// question.
//
// Documents come from the config's files and from uploads, which are stored in
// SQL. Every node searches an index in its own memory, and learns of another
// node's uploads within about a second. Keyword ranking needs no model; with an
// embedder it is merged with semantic ranking, and carries on alone in an outage.
package knowledge

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/db"
)

// The libraries that a document can be in.
const (
	LibraryFAQs       = "faqs"
	LibraryObjections = "objections"
	LibraryDocuments  = "documents" // the default
	LibraryCases      = "cases"
)

var libraries = []string{LibraryFAQs, LibraryObjections, LibraryDocuments, LibraryCases}

// ParseLibrary takes a library's name in any case, singular or plural. The
// empty name is LibraryDocuments.
func ParseLibrary(name string) (string, error) {
	library := strings.TrimSuffix(strings.ToLower(cmp.Or(name, LibraryDocuments)), "s") + "s"
	if !slices.Contains(libraries, library) {
		return "", fault.At("library", "must be one of %s", strings.Join(libraries, ", "))
	}
	return library, nil
}

// The values of Document.Source.
const (
	SourceConfig = "config"
	SourceUpload = "upload"
)

// A Document describes one file.
type Document struct {
	ID        string `json:"id"`
	Name      string `json:"name"` // an upload's name, or a path within a mounted folder
	Library   string `json:"library"`
	Source    string `json:"source"`
	Bytes     int    `json:"bytes"`
	Passages  int    `json:"passages"`
	UpdatedAt int64  `json:"updatedAt,omitempty"` // an upload's, in Unix milliseconds
}

// A Passage is a part of a document. Its text is Markdown, links included.
type Passage struct {
	DocumentID string `json:"documentId"`
	Document   string `json:"document"`
	Library    string `json:"library"`
	Title      string `json:"title,omitempty"` // the headings above it, joined by " › "
	Text       string `json:"text"`
	URL        string `json:"url,omitempty"` // where the document says that it is published
	// Score is above 0 and at most 1, and compares the passages of one search.
	Score float64 `json:"score"`
}

// A Query is one search.
type Query struct {
	AgentID string
	Text    string
	// Dialogue, if set, yields what was said before Text, the latest first. It is
	// read only if there is something to search.
	Dialogue iter.Seq[Remark]
	// Documents narrows the search by id, path or file name. Nil means all, and
	// an empty list none.
	Documents []string
	Libraries []string // empty means all
	Limit     int      // 5 by default, and at most 100
}

// A Base holds every agent's knowledge. It is safe for concurrent use.
type Base struct {
	db       *db.DB
	embedder model.Embedder
	log      *slog.Logger

	collections sync.Map // agent id → *collection, only for agents that have had knowledge

	embedSlots  chan struct{}
	outageUntil atomic.Int64 // the embedder is not called before this time, in Unix nanoseconds
	noWaitUntil atomic.Int64 // nobody waits for new documents' embeddings before this time

	lifetime context.Context // ends with Close
	stop     context.CancelFunc
	starting sync.Mutex // orders the start of background work with Close
	work     sync.WaitGroup
}

// New returns a Base, to be closed before d. Without an embedder it searches by
// keywords. Without d it holds only mounted files, starts nothing and needs no Close.
func New(d *db.DB, embedder model.Embedder, log *slog.Logger) *Base {
	b := &Base{
		db:         d,
		log:        cmp.Or(log, slog.Default()),
		embedSlots: make(chan struct{}, embedConcurrency),
	}
	b.lifetime, b.stop = context.WithCancel(context.Background())
	if d != nil {
		b.embedder = embedder
		version := b.poll(0)
		b.background(func() { b.watchChanges(version) })
	}
	return b
}

// Close ends the background work and waits for it.
func (b *Base) Close() {
	b.starting.Lock()
	b.stop()
	b.starting.Unlock()
	b.work.Wait()
}

func (b *Base) background(job func()) {
	b.starting.Lock()
	defer b.starting.Unlock()
	if b.lifetime.Err() == nil {
		b.work.Go(job)
	}
}

// Search returns the best passages first. It fails only if the agent's uploads
// have changed and the database cannot be read.
func (b *Base) Search(ctx context.Context, q Query) ([]Passage, error) {
	const (
		defaultLimit = 5
		maxLimit     = 100
		maxText      = 2000
	)
	ix, err := b.indexOf(ctx, q.AgentID)
	if err != nil || len(ix.passages) == 0 {
		return nil, err
	}

	text := strings.TrimSpace(clip(q.Text, maxText))
	scope, count := ix.scope(q)
	if count == 0 {
		return nil, nil
	}

	limit := min(cmp.Or(max(q.Limit, 0), defaultLimit), maxLimit)
	hits := b.rank(ctx, ix, text, q.Dialogue, scope, limit+mergeDepth)

	var found []Passage
	for _, h := range hits[:min(limit, len(hits))] {
		p := ix.passages[h.passage]
		found = append(found, Passage{
			DocumentID: p.doc.ID,
			Document:   p.doc.Name,
			Library:    p.doc.Library,
			Title:      p.title,
			Text:       p.text,
			URL:        p.url,
			Score:      float64(h.score),
		})
	}
	return found, nil
}

// List returns an agent's documents, mounted and uploaded, by name.
func (b *Base) List(ctx context.Context, agentID string) ([]Document, error) {
	ix, err := b.indexOf(ctx, agentID)
	if err != nil {
		return nil, err
	}
	list := make([]Document, len(ix.documents))
	for i, d := range ix.documents {
		list[i] = d.Document
	}
	return list, nil
}
