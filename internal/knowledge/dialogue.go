package knowledge

import (
	"context"
	"iter"
	"slices"
	"strings"
)

// A Remark is one message of the dialogue before a question.
type Remark struct {
	Text string
	// FromUser is false for a reply.
	FromUser bool
}

const (
	// How much of the dialogue is searched for. Only the latest reply is read.
	maxUserRemarks = 3
	maxRemarkBytes = 400

	// How much words count in the search for the dialogue's subject. The user's last
	// message counts 1, and each before it a share of the one after.
	questionWeight = 0.5
	replyWeight    = 0.3
	earlierShare   = 0.4

	// A match this far below the best is about an older subject.
	weakestSubject = 0.3
)

// rank searches for the question alone, and again with the dialogue, whose subject a
// follow-up leaves unsaid. Words cannot tell a follow-up from a change of subject in
// every language, so the two rankings take turns.
func (b *Base) rank(
	ctx context.Context, ix *index, question string, dialogue iter.Seq[Remark], scope []bool, depth int,
) []hit {
	var searches [][]phrase
	if question != "" {
		searches = append(searches, []phrase{{question, 1}})
	}
	if recent := recentPhrases(dialogue); len(recent) > 0 {
		searches = append(searches, append(recent, phrase{question, questionWeight}))
	}
	if len(searches) == 0 {
		return nil
	}

	vectors := b.embedQueries(ctx, textsOf(searches))
	rankings := make([][]hit, len(searches))
	for i, phrases := range searches {
		rankings[i] = ix.byKeywords(phrases, scope, depth)
		if len(phrases) > 1 {
			rankings[i] = withoutWeak(rankings[i], weakestSubject)
		}
		if vectors != nil {
			rankings[i] = merge(rankings[i], ix.bySimilarity(vectors[i], scope, depth))
		}
	}

	if len(rankings) > 1 && ix.refersBack(question) {
		slices.Reverse(rankings)
	}
	return interleave(rankings)
}

// recentPhrases returns the user's last messages, the latest first, and then the last reply.
func recentPhrases(dialogue iter.Seq[Remark]) (phrases []phrase) {
	if dialogue == nil {
		return nil
	}
	var reply string
	weight := float32(1)
	for remark := range dialogue {
		text := strings.TrimSpace(clip(remark.Text, maxRemarkBytes))
		switch {
		case !remark.FromUser && len(phrases) == 0 && reply == "":
			reply = text
		case remark.FromUser && hasKeyword(text):
			phrases = append(phrases, phrase{text, weight})
			weight *= earlierShare
		}
		if len(phrases) == maxUserRemarks {
			break
		}
	}
	if reply != "" {
		phrases = append(phrases, phrase{reply, replyWeight})
	}
	return phrases
}

// hasKeyword is false for a message such as "thanks".
func hasKeyword(text string) bool {
	return slices.ContainsFunc(words(text), func(word string) bool { return !stopWords[word] })
}

func textsOf(searches [][]phrase) []string {
	texts := make([]string, len(searches))
	for i, phrases := range searches {
		lines := make([]string, len(phrases))
		for j, p := range phrases {
			lines[j] = p.text
		}
		texts[i] = strings.Join(lines, "\n")
	}
	return texts
}

var pronouns = []string{"it", "its", "that", "this", "they", "them", "their", "those", "these", "one", "ones"}

// refersBack reports whether a question is surely a follow-up: it has a pronoun,
// and at most one word that the documents have. It decides only the order.
func (ix *index) refersBack(question string) bool {
	hasPronoun := false
	known := 0
	for _, word := range words(question) {
		if slices.Contains(pronouns, word) {
			hasPronoun = true
		} else if ix.postings[wordTerm(stem(word))] != nil {
			known++
		}
	}
	return hasPronoun && known <= 1
}

// interleave takes the first hit of each ranking, then the second, and so on. Scores
// are lowered where they would otherwise rise.
func interleave(rankings [][]hit) (all []hit) {
	longest := slices.MaxFunc(rankings, func(a, b []hit) int { return len(a) - len(b) })
	for place := range longest {
		for _, ranking := range rankings {
			if place >= len(ranking) || slices.ContainsFunc(all, ranking[place].samePassage) {
				continue
			}
			next := ranking[place]
			if len(all) > 0 {
				next.score = min(next.score, all[len(all)-1].score)
			}
			all = append(all, next)
		}
	}
	return all
}
