package knowledge

import (
	"cmp"
	"math"
	"slices"
)

const (
	// A keyword match this far below the best one is noise.
	weakestMatch = 0.15
	// Below this cosine, the common embedding models mean "unrelated".
	weakestSimilarity = 0.2

	// Reciprocal rank fusion: how far past the limit each ranking is read, and
	// how little its first places lead by.
	mergeDepth   = 20
	mergeDamping = 10
)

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
		forEachTerm(queryWords, add)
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

// addScores adds one term's BM25 scores, and returns the most that a passage could gain from it.
func (ix *index) addScores(scores []float32, t term, weight float32) float32 {
	postings := ix.postings[t]
	matching := float64(max(len(postings), 1))
	weight *= float32(math.Log1p((float64(len(scores)) - matching + 0.5) / (matching + 0.5)))
	for _, p := range postings {
		scores[p.passage] += weight * p.score
	}
	return weight
}

// withoutWeak cuts a ranking where it falls below a share of its best score.
func withoutWeak(ranking []hit, share float32) []hit {
	weak := slices.IndexFunc(ranking, func(h hit) bool { return h.score < share*ranking[0].score })
	if weak >= 0 {
		return ranking[:weak]
	}
	return ranking
}

// bySimilarity ranks the passages that have been embedded by their cosine with query.
func (ix *index) bySimilarity(query []float32, scope []bool, limit int) (best []hit) {
	for i, p := range ix.passages {
		vector := p.vector.Load()
		inScope := scope == nil || scope[i]
		if !inScope || vector == nil || len(*vector) != len(query) {
			continue
		}
		if similarity := dot(query, *vector); similarity >= weakestSimilarity {
			best = keepBest(best, hit{int32(i), similarity}, limit)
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
func merge(keywords, similar []hit) []hit {
	var merged []hit
	for _, ranking := range [][]hit{similar, keywords} {
		for rank, h := range ranking {
			share := float32(mergeDamping) / float32(mergeDamping+rank) / 2
			if at := slices.IndexFunc(merged, h.samePassage); at >= 0 {
				merged[at].score += share
			} else {
				merged = append(merged, hit{h.passage, share})
			}
		}
	}
	slices.SortStableFunc(merged, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return merged
}
