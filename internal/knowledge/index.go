package knowledge

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	// BM25's usual constants.
	saturation   = 1.2
	lengthWeight = 0.75

	// A keyword match this far below the best one is noise.
	weakestMatch = 0.15
	// Below this cosine, the common embedding models mean "unrelated".
	weakestSimilarity = 0.2

	// Reciprocal rank fusion: how far past the limit each ranking is read, and
	// how little its first places lead by.
	mergeDepth   = 20
	mergeDamping = 10
)

// An index is a snapshot of a shelf, and does not change.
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

func newIndex(documents []*document, changes int64) *index {
	slices.SortFunc(documents, func(a, b *document) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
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
		in := (len(q.Libraries) == 0 || inLibraries[d.Library]) && (q.Documents == nil || d.isAmong(named))
		for range d.passages {
			scope = append(scope, in)
		}
		if in {
			count += len(d.passages)
		}
	}
	return scope, count
}

// isAmong looks for the id, and for the path less any of its leading folders.
func (d *document) isAmong(names map[string]bool) bool {
	for rest, more := d.path, true; more; _, rest, more = strings.Cut(rest, "/") {
		if names[rest] {
			return true
		}
	}
	return names[d.ID]
}

// A phrase is a text to search for, with how much it counts.
type phrase struct {
	text   string
	weight float32
}

// byKeywords ranks by BM25, as a share of the most that the phrases could score.
func (ix *index) byKeywords(phrases []phrase, scope []bool, limit int) []hit {
	scores := make([]float32, len(ix.passages))
	seen := map[term]bool{}
	var possible float32
	for _, p := range phrases {
		add := func(t term, weight float32) {
			if !seen[t] {
				seen[t] = true
				possible += ix.addScores(scores, t, p.weight*weight)
			}
		}
		queryWords := words(p.text)
		eachTerm(queryWords, add)
		if t := headingTerm(queryWords); len(queryWords) > 0 && ix.postings[t] != nil {
			add(t, wordWeight)
		}
	}
	var best []hit
	for i, score := range scores {
		if score > 0 && (scope == nil || scope[i]) {
			best = keepBest(best, hit{int32(i), score / possible}, limit)
		}
	}
	return withoutWeak(best, weakestMatch)
}

// addScores returns the most that a passage could gain.
func (ix *index) addScores(scores []float32, t term, weight float32) float32 {
	postings := ix.postings[t]
	having := float64(max(len(postings), 1))
	weight *= float32(math.Log1p((float64(len(scores)) - having + 0.5) / (having + 0.5)))
	for _, p := range postings {
		scores[p.passage] += weight * p.score
	}
	return weight
}

// withoutWeak cuts a ranking where it falls below a share of its best score.
func withoutWeak(ranking []hit, share float32) []hit {
	if weak := slices.IndexFunc(ranking, func(h hit) bool { return h.score < share*ranking[0].score }); weak >= 0 {
		return ranking[:weak]
	}
	return ranking
}

// byMeaning ranks the passages that have been embedded by their cosine with query.
func (ix *index) byMeaning(query []float32, scope []bool, limit int) (best []hit) {
	for i, p := range ix.passages {
		if vector := p.vector.Load(); vector != nil && len(*vector) == len(query) && (scope == nil || scope[i]) {
			if similarity := dot(query, *vector); similarity >= weakestSimilarity {
				best = keepBest(best, hit{int32(i), similarity}, limit)
			}
		}
	}
	return best
}

// keepBest adds h to a ranking of at most limit hits. Earlier hits win ties.
func keepBest(best []hit, h hit, limit int) []hit {
	at := len(best)
	for at > 0 && best[at-1].score < h.score {
		at--
	}
	if at == limit {
		return best
	}
	return slices.Insert(best[:min(len(best), limit-1)], at, h)
}

// merge joins two rankings by rank, as their scores do not compare.
func merge(keywords, meaning []hit) []hit {
	var merged []hit
	for _, ranking := range [][]hit{meaning, keywords} {
		for rank, h := range ranking {
			share := float32(mergeDamping) / float32(mergeDamping+rank) / 2
			if at := slices.IndexFunc(merged, func(m hit) bool { return m.passage == h.passage }); at >= 0 {
				merged[at].score += share
			} else {
				merged = append(merged, hit{h.passage, share})
			}
		}
	}
	slices.SortStableFunc(merged, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return merged
}
