package knowledge

import (
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// A term is the hash of something to match on.
type term uint64

type termCount struct {
	term  term
	count float32
}

// How much each kind of term in a query counts.
const (
	wordWeight    = 1
	partialWeight = 0.3 // a word's beginning, or one ideograph
	titleBoost    = 2   // a word in a heading counts this many times
)

var seed = maphash.MakeSeed()

func wordTerm(word string) term    { return term(maphash.String(seed, word)) }
func partialTerm(part string) term { return wordTerm(part) + 1 }

// headingTerm stands for a whole heading, so that a question that repeats an
// FAQ's heading finds it even if all its words are common.
func headingTerm(words []string) term { return wordTerm(strings.Join(words, " ")) + 2 }

func (p *passage) countTerms() {
	var all []term
	add := func(t term, _ float32) { all = append(all, t) }
	titleWords := words(p.title)
	for range titleBoost {
		forEachTerm(titleWords, add)
	}
	forEachTerm(words(p.text), add)
	p.length = len(all)
	if p.title != "" {
		headings := strings.Split(p.title, titleSeparator)
		add(headingTerm(words(headings[len(headings)-1])), wordWeight)
	}

	slices.Sort(all)
	var counts []termCount
	for i, t := range all {
		if i == 0 || t != all[i-1] {
			counts = append(counts, termCount{term: t})
		}
		counts[len(counts)-1].count++
	}
	p.terms = slices.Clone(counts)
}

// words folds text and splits it. A run of a script without spaces is one word.
func words(text string) (found []string) {
	for field := range strings.FieldsSeq(fold(text)) {
		if strings.Contains(field, "://") { // an address would match every page of its site
			field = anyLink.ReplaceAllString(field, " $1 ")
		}
		start := -1
		wasUnspaced := false
		for i, r := range field + " " {
			inWord := unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
			if start >= 0 && (!inWord || unspaced(r) != wasUnspaced) {
				found = append(found, field[start:i])
				start = -1
			}
			if inWord && start < 0 {
				start = i
				wasUnspaced = unspaced(r)
			}
		}
	}
	return found
}

var plainLetters = strings.NewReplacer(
	"ß", "ss", "ς", "σ", "ı", "i", "ł", "l", "ø", "o", "đ", "d", "æ", "ae", "œ", "oe",
)

// fold removes what people do not type alike: case, width, accents and vowel points.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	unaccented := strings.Map(lowerUnlessAccent, norm.NFKD.String(text))
	return plainLetters.Replace(norm.NFC.String(unaccented))
}

// lowerUnlessAccent drops the combining marks of the scripts from Latin to Arabic.
func lowerUnlessAccent(r rune) rune {
	if r >= 0x0300 && r <= 0x06FF && unicode.Is(unicode.Mn, r) {
		return -1
	}
	return unicode.ToLower(r)
}

// unspacedScripts are written without spaces. Korean is among them because its words carry their particles.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unspacedScripts...))
}

func forEachTerm(words []string, emit func(t term, weight float32)) {
	for _, word := range words {
		first, _ := utf8.DecodeRuneInString(word)
		switch {
		case unspaced(first):
			forEachPair(word, emit)
		case stopWords[word]:
		case strings.ContainsFunc(word, unicode.IsNumber):
			emit(wordTerm(word), wordWeight)
		default:
			emit(wordTerm(stem(word)), wordWeight)
			if prefix := prefixOf(word); prefix != "" {
				emit(partialTerm(prefix), partialWeight)
			}
		}
	}
}

// forEachPair emits overlapping pairs of characters, which need no dictionary.
func forEachPair(run string, emit func(term, float32)) {
	previous := -1
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if previous >= 0 {
			emit(wordTerm(run[previous:end]), wordWeight)
		}
		isWholeRun := len(run) == end-i
		if unicode.Is(unicode.Han, r) || isWholeRun {
			emit(partialTerm(run[i:end]), partialWeight)
		}
		previous = i
	}
}

// prefixOf returns a word's first letters, or "" if it is short. The forms of a
// word share them in any language that inflects at the end.
func prefixOf(word string) string {
	letters := 6
	if word[0] >= utf8.RuneSelf {
		letters = 4
	}
	for i := range word + " " {
		if letters == 0 {
			return word[:i]
		}
		letters--
	}
	return ""
}

// stem reduces a word in the Latin alphabet to the part that its forms share.
func stem(word string) string {
	if word[0] >= utf8.RuneSelf {
		return word
	}

	// Spanish, Italian and Portuguese inflect by a final vowel, which an English stemmer would keep.
	const shortestStem = 4
	last := len(strings.TrimSuffix(word, "s")) - 1
	if last >= shortestStem && strings.IndexByte("aio", word[last]) >= 0 {
		return word[:last]
	}

	stemmer := snowballstem.NewEnv(word)
	english.Stem(stemmer)
	return stemmer.Current()
}

// stopWords say nothing of a topic. In other languages, ranking alone plays them down.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about am an and any are as at be been but by can could d did do does for from
		had has have hello hey hi how i if in is it its ll m me my of on or our please re s should so t tell than thank thanks
		that the their them then there these they this to ve was we were what when where which who why will with would you your
		das dem den der ein eine ich ist und wie de des du est et je la le les un une el en es las los por que una`) {
		set[word] = true
	}
	return set
}()
