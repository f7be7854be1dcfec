package knowledge

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	// BM25's usual constants.
	saturation   = 1.2
	lengthWeight = 0.75
)

// An index is a snapshot of a collection, and does not change.
type index struct {
	changes   int64
	documents []*document // by name
	passages  []*passage  // in the order of documents
	postings  map[term][]hit
}

// A hit is a passage's position in the index, with a score.
type hit struct {
	passage int32
	score   float32
}

func (h hit) samePassage(other hit) bool { return h.passage == other.passage }

func newIndex(documents []*document, changes int64) *index {
	slices.SortFunc(documents, func(a, b *document) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	ix := &index{changes: changes, documents: documents, postings: map[term][]hit{}}
	total := 1
	for _, d := range documents {
		ix.passages = append(ix.passages, d.passages...)
		for _, p := range d.passages {
			total += p.length
		}
	}

	for i, p := range ix.passages {
		relativeLength := float32(p.length) * float32(len(ix.passages)) / float32(total)
		damping := saturation * (1 - lengthWeight + lengthWeight*relativeLength)
		for _, t := range p.terms {
			ix.postings[t.term] = append(ix.postings[t.term], hit{int32(i), t.count / (t.count + damping)})
		}
	}
	return ix
}

// scope marks the passages that q may draw on, and counts them. Nil means all.
func (ix *index) scope(q Query) (scope []bool, count int) {
	if q.Documents == nil && len(q.Libraries) == 0 {
		return nil, len(ix.passages)
	}

	inLibraries := map[string]bool{}
	named := map[string]bool{}
	for _, name := range q.Libraries {
		library, _ := ParseLibrary(name) // an unknown one matches nothing
		inLibraries[library] = true
	}
	for _, name := range q.Documents {
		named[name] = true
		named[path.Clean(norm.NFC.String(name))] = true
	}

	scope = make([]bool, 0, len(ix.passages))
	for _, d := range ix.documents {
		libraryMatches := len(q.Libraries) == 0 || inLibraries[d.Library]
		inScope := libraryMatches && (q.Documents == nil || d.isAmong(named))
		for range d.passages {
			scope = append(scope, inScope)
		}
		if inScope {
			count += len(d.passages)
		}
	}
	return scope, count
}

// isAmong reports whether names has the document's id, or its path without any number of leading folders.
func (d *document) isAmong(names map[string]bool) bool {
	rest := d.path
	for !names[rest] {
		_, after, found := strings.Cut(rest, "/")
		if !found {
			return names[d.ID]
		}
		rest = after
	}
	return true
}
