package knowledge

import (
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"go.uber.org/goleak"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(4)
	goleak.VerifyTestMain(m)
}

var quiet = slog.New(slog.DiscardHandler)

func node(t testing.TB, target string, embedder model.Embedder) *Base {
	t.Helper()
	b := New(testenv.OpenDB(t, target), embedder, quiet)
	t.Cleanup(b.Close)
	return b
}

func mount(t testing.TB, b *Base, files map[string]string) *Base {
	t.Helper()
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	if err := b.MountFS(t.Context(), "a", folder); err != nil {
		t.Fatal(err)
	}
	return b
}

// names returns the documents of what agent "a" finds, best first.
func names(t testing.TB, b *Base, q Query) string {
	t.Helper()
	q.AgentID = "a"
	passages, err := b.Search(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, p := range passages {
		found = append(found, p.Document)
		if p.Score <= 0 || p.Score > 1 {
			t.Errorf("score = %v", p.Score)
		}
	}
	return strings.Join(found, " ")
}

func TestKeywordsInManyLanguages(t *testing.T) {
	b := mount(t, New(nil, nil, quiet), map[string]string{
		"ship.md":   "# Shipping\nWe ship in three days. See https://zebra.example/okapi.",
		"return.md": "# Returns\nReturn a shipped parcel, model XR-200.",
		"who.md":    "# Who are you?\nA family firm.",
		"de.md":     "Rücksendungen sind kostenlos. Größe egal.",
		"es.md":     "Los envíos tardan dos días.",
		"ru.md":     "Доставка занимает три дня.",
		"ja.md":     "東京への配送は無料です。",
		"zh.md":     "退货需要在30天内申请。猫不退。",
		"ko.md":     "배송비는 무료입니다.",
		"th.md":     "การจัดส่งใช้เวลาสามวัน",
		"ar.md":     "الشَّحْن مجاني",
		"hi.md":     "वापसी मुफ़्त है",
	})
	for question, want := range map[string]string{
		"how do you ship?":  "ship.md return.md",
		"returning parcels": "return.md",
		"ＸＲ 200":            "return.md",
		"who are you":       "who.md",
		"RUCKSENDUNG":       "de.md",
		"grosse":            "de.md",
		"envio":             "es.md",
		"сколько стоит доставку": "ru.md",
		"配送について":                 "ja.md",
		"怎么退货":                   "zh.md",
		"猫":                      "zh.md",
		"배송비가 얼마":                "ko.md",
		"จัดส่งกี่วัน":           "th.md",
		"الشحن":                  "ar.md",
		"वापसी":                  "hi.md",
		"what is the":            "",
		"zebra":                  "",
		"?!":                     "",
		"":                       "",
	} {
		if got := names(t, b, Query{Text: question}); got != want {
			t.Errorf("%q found %q, want %q", question, got, want)
		}
	}
}

func said(texts ...string) iter.Seq[Remark] {
	return func(yield func(Remark) bool) {
		for _, text := range slices.Backward(texts) {
			if !yield(Remark{Text: text, FromUser: true}) {
				return
			}
		}
	}
}

func TestTheDialogueGivesAQuestionItsSubject(t *testing.T) {
	files := map[string]string{
		"kayaks.md":  "We hire out kayaks at 15 euros an hour.",
		"parking.md": "The cost of parking is 3 euros.",
		"dogs.md":    "Dogs are welcome.",
		"kajaks.md":  "Wir vermieten Kajaks: 15 Euro.",
		"parken.md":  "Parken kostet 3 Euro.",
	}
	for i := range 10 {
		files[fmt.Sprint("fee", i, ".md")] = fmt.Sprint("The cost of extra number ", i, " is low.")
	}
	b := mount(t, New(nil, nil, quiet), files)
	for _, c := range []struct {
		dialogue []string
		question string
		first    string
		among    string
	}{
		{[]string{"Do you hire out kayaks?"}, "What does it cost?", "kayaks.md", "parking.md"},
		{[]string{"Do you hire out kayaks?", "Thanks"}, "And the cost?", "parking.md", "kayaks.md"},
		{[]string{"Is there parking?", "Do you have kayaks?"}, "How much is it?", "kayaks.md", ""},
		{[]string{"Do you hire out kayaks?"}, "What does it cost to park?", "parking.md", ""},
		{[]string{"Do you hire out kayaks?"}, "Are dogs allowed?", "dogs.md", ""},
		{[]string{"Vermietet ihr Kajaks?"}, "Was kostet das?", "parken.md", "kajaks.md"},
	} {
		got := names(t, b, Query{Text: c.question, Dialogue: said(c.dialogue...)})
		if !strings.HasPrefix(got, c.first) || !strings.Contains(got, c.among) {
			t.Errorf("%q after %q found %q, want %s first, and %s", c.question, c.dialogue, got, c.first, c.among)
		}
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "kb")
	for name, content := range files {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestMountAndNarrow(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"a.md":          "tent",
		"FAQ/deep/b.md": "tent",
		"cases/c.txt":   "tent",
		"logo.png":      "\x89PNG",
		"empty.md":      "",
		".git/d.md":     "tent",
		"~$a.md":        "\xff",
	})
	if err := os.Symlink(root, filepath.Join(root, "loop")); err != nil {
		t.Log("no symbolic link:", err)
	}
	b := New(nil, nil, quiet)
	if err := b.Mount(t.Context(), "a", []string{root, filepath.Join(root, "a.md")}); err != nil {
		t.Fatal(err)
	}
	list, _ := b.List(t.Context(), "a")
	for _, c := range []struct {
		Query
		want string
	}{
		{Query{}, "FAQ/deep/b.md a.md cases/c.txt"},
		{Query{Limit: 1}, "FAQ/deep/b.md"},
		{Query{Libraries: []string{"faqs", "Cases"}}, "FAQ/deep/b.md cases/c.txt"},
		{Query{Libraries: []string{"nonsense"}}, ""},
		{Query{Documents: []string{}}, ""},
		{Query{Documents: []string{"", ".md", "deep"}}, ""},
		{Query{Documents: []string{"b.md", list[1].ID}}, "FAQ/deep/b.md a.md"},
		{Query{Documents: []string{"./kb/cases/c.txt"}, Limit: 1}, "cases/c.txt"},
		{Query{Documents: []string{"a.md"}, Libraries: []string{"faqs"}}, ""},
	} {
		c.Text = "tents"
		if got := names(t, b, c.Query); got != c.want {
			t.Errorf("%+v found %q, want %q", c.Query, got, c.want)
		}
	}
}

func TestCheckFiles(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"good/a.md":  "a",
		"pdfs/a.pdf": "%PDF",
		"bad/a.md":   "a",
		"bad/b.txt":  "caf\xe9",
	})
	for name, want := range map[string]string{
		"good":       "<nil>",
		"gone":       "gone",
		"pdfs":       "a.pdf: only",
		"pdfs/a.pdf": "a.pdf: only",
		"bad":        "b.txt: the file is not UTF-8",
	} {
		if got := fmt.Sprint(CheckFiles([]string{filepath.Join(root, name)})); !strings.Contains(got, want) {
			t.Errorf("%s: error = %s, want %s", name, got, want)
		}
	}
}

func TestAnAgentWithoutKnowledgeCostsNothing(t *testing.T) {
	d := testenv.OpenDB(t, testenv.SQLitePath(t))
	b := New(d, nil, quiet)
	b.Close() // so that its polls are not counted
	search := func() { _, _ = b.Search(t.Context(), Query{AgentID: "nobody", Text: "hello"}) }
	if n := testing.AllocsPerRun(100, search); n > 0 {
		t.Errorf("a search took %v allocations", n)
	}
}

// denseEmbedder gives vectors the size of a common model's, all somewhat alike.
type denseEmbedder struct{}

func (denseEmbedder) Name() string { return "dense" }

func (denseEmbedder) Embed(_ context.Context, texts []string) (vectors [][]float32, err error) {
	for _, text := range texts {
		random := rand.New(rand.NewPCG(1, uint64(crc32.ChecksumIEEE([]byte(text)))))
		vector := make([]float32, 1536)
		for i := range vector {
			vector[i] = random.Float32()
		}
		vectors = append(vectors, vector)
	}
	return vectors, nil
}

// BenchmarkSearch searches 10,000 passages of 120 words, with Zipf-distributed
// words. The hybrid case leaves out the provider's time to embed the question.
func BenchmarkSearch(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	sentence := func(length int) string {
		var text []byte
		for range length {
			for n := zipf.Uint64() + 700; n > 0; n /= 26 {
				text = append(text, byte('a'+n%26))
			}
			text = append(text, ' ')
		}
		return string(text)
	}
	files := map[string]string{}
	for i := range 10_000 {
		files[fmt.Sprint(i/100, ".md")] += "# " + sentence(4) + "\n" + sentence(120) + "\n"
	}
	for _, c := range []struct {
		name     string
		embedder model.Embedder
	}{{"keyword", nil}, {"hybrid", denseEmbedder{}}} {
		b.Run(c.name, func(b *testing.B) {
			base := mount(b, node(b, testenv.SQLitePath(b), c.embedder), files)
			ix, _ := base.indexOf(b.Context(), "a")
			testenv.Eventually(b, "10,000 passages are ready", func() bool {
				lacksVector := func(p *passage) bool { return p.vector.Load() == nil }
				waiting := c.embedder != nil && slices.ContainsFunc(ix.passages, lacksVector)
				return len(ix.passages) == 10_000 && !waiting
			})
			for b.Loop() {
				found, err := base.Search(b.Context(), Query{AgentID: "a", Text: sentence(12)})
				if err != nil || len(found) == 0 {
					b.Fatalf("found %d passages: %v", len(found), err)
				}
			}
		})
	}
}
