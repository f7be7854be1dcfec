package patch

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"
)

// Neighbours here share their first or their last bytes, which tempts a cut within a character.
var alphabet = []rune("aab\"\\\n\x00}]éèĩ東杲䝱📦📫\U0001F5E6\u2028\ufffd")

func randomText(random *rand.Rand, letters []rune, most int) []rune {
	text := make([]rune, random.IntN(most+1))
	for i := range text {
		text[i] = letters[random.IntN(len(letters))]
	}
	return text
}

func TestPatchesRebuildEverySnapshot(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		// A small alphabet makes repeats, where the shared head and tail would overlap.
		first := random.IntN(len(alphabet))
		letters := alphabet[first : first+1+random.IntN(len(alphabet)-first)]
		var snapshot []rune
		var rebuilt string
		for step := range 40 {
			from := random.IntN(len(snapshot) + 1)
			to := from + random.IntN(len(snapshot)-from+1)*random.IntN(2)
			added := randomText(random, letters, []int{0, 2, 3 * stride}[random.IntN(3)])
			snapshot = slices.Replace(snapshot, from, to, added...)
			next := string(snapshot)

			frame := append(AppendFields([]byte("{"), []byte(rebuilt), []byte(next)), '}')
			var p struct {
				Head, Tail int
				Insert     string
			}
			if err := json.Unmarshal(frame, &p); err != nil || !utf8.Valid(frame) || p.Head+p.Tail > len(rebuilt) {
				t.Fatalf("seed %d, step %d: %q is no patch of %q: %v", seed, step, frame, rebuilt, err)
			}
			rebuilt = rebuilt[:p.Head] + p.Insert + rebuilt[len(rebuilt)-p.Tail:]
			if rebuilt != next {
				t.Fatalf("seed %d, step %d: %s gives %q, want %q", seed, step, frame, rebuilt, next)
			}
			if utf8.RuneCountInString(p.Insert) > len(added) {
				t.Fatalf("seed %d, step %d: %s inserts more than the %q that was added", seed, step, frame, string(added))
			}
		}
	}
}
