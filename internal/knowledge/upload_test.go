package knowledge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/modeltest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func put(t *testing.T, b *Base, name, content string) Document {
	t.Helper()
	d, err := b.Put(t.Context(), "a", "FAQs", name, []byte(content))
	if err != nil {
		t.Error(err)
	}
	return d
}

func wantFound(t *testing.T, b *Base, text, want string) {
	t.Helper()
	if got := names(t, b, Query{Text: text}); got != want {
		t.Errorf("%q found %q, want %q", text, got, want)
	}
}

func awaitFound(t *testing.T, b *Base, text, want string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%q finds %q", text, want), func() bool {
		return names(t, b, Query{Text: text}) == want
	})
}

func wantCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Errorf("error = %v, want %s", err, code)
	}
}

// synonyms returns an embedder to which money and refunds are one topic.
func synonyms(t *testing.T) (*modeltest.Server, model.Embedder) {
	mock := modeltest.Start(t)
	mock.Embed(func(text string) []float32 {
		if strings.Contains(text, "money") || strings.Contains(text, "refund") {
			return []float32{3, 0, 0}
		}
		if strings.Contains(text, "tent") {
			return []float32{0, 3, 0}
		}
		return []float32{0, 0, 3}
	})
	roles := modeltest.Open(t, map[string]modeltest.Role{models.EmbeddingsRole: mock.Config()})
	return mock, roles.Embedder()
}

func TestDatabases(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Run("uploads reach every node", func(t *testing.T) { testUploads(t, fresh(t)) })
		t.Run("concurrent uploads converge", func(t *testing.T) { testConcurrentUploads(t, fresh(t)) })
		t.Run("embeddings are cached and erased", func(t *testing.T) { testEmbeddings(t, fresh(t)) })
	})
}

func testUploads(t *testing.T, target string) {
	ctx := t.Context()
	one := mount(t, node(t, target, nil), map[string]string{"fixed.md": "lantern"})
	two := node(t, target, nil)
	first := put(t, one, "a.md", "tents")
	wantFound(t, one, "tent", "a.md")
	wantFound(t, node(t, target, nil), "tent", "a.md")
	awaitFound(t, two, "tent", "a.md")
	if other, _ := one.Search(ctx, Query{AgentID: "b", Text: "tent"}); len(other) > 0 {
		t.Errorf("another agent found %v", other)
	}

	second := put(t, two, "a.md", "boots")
	wantFound(t, two, "tent", "")
	awaitFound(t, one, "boots", "a.md")
	for _, bad := range []struct {
		library string
		name    string
		content string
	}{
		{"", "a.md", "\xff"},
		{"poems", "a.md", "x"},
		{"", "", "x"},
		{"", "a\x00.md", "x"},
	} {
		_, err := one.Put(ctx, "a", bad.library, bad.name, []byte(bad.content))
		wantCode(t, err, fault.InvalidRequest)
	}
	list, err := one.List(ctx, "a")
	if err != nil || len(list) != 2 {
		t.Fatalf("list = %+v, %v; want two documents", list, err)
	}
	if list[0] != second || second.ID != first.ID || second.Library != LibraryFAQs {
		t.Fatalf("list = %+v; want it to start with %+v", list, second)
	}

	wantCode(t, one.Delete(ctx, "a", list[1].ID), fault.Conflict)
	wantCode(t, one.Delete(ctx, "b", second.ID), fault.NotFound)
	wantCode(t, one.Delete(ctx, "a", "\xff"), fault.NotFound)
	if err := one.Delete(ctx, "a", second.ID); err != nil {
		t.Fatal(err)
	}
	wantFound(t, one, "boots lantern", "fixed.md")
	awaitFound(t, two, "boots", "")

	put(t, two, "b.md", "mugs")
	awaitFound(t, one, "mugs", "b.md")
	if err := two.DeleteAgent(ctx, "a"); err != nil {
		t.Fatal(err)
	}
	wantFound(t, two, "mugs", "")
	awaitFound(t, one, "mugs", "")
}

func testConcurrentUploads(t *testing.T, target string) {
	nodes := []*Base{node(t, target, nil), node(t, target, nil)}
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			b := nodes[i%2]
			own := fmt.Sprint(i, ".md")
			put(t, b, "shared.md", strings.Repeat("x", i+1))
			put(t, b, own, fmt.Sprint("item", i))
			wantFound(t, b, fmt.Sprint("item", i), own)
		})
	}
	wg.Wait()
	want, _ := node(t, target, nil).List(t.Context(), "a")
	for _, b := range nodes {
		testenv.Eventually(t, "the node lists what is stored", func() bool {
			got, _ := b.List(t.Context(), "a")
			return len(got) == 21 && slices.Equal(got, want)
		})
	}
}

func testEmbeddings(t *testing.T, target string) {
	mock, embedder := synonyms(t)
	files := map[string]string{"tent.md": "The tent is model XR200.", "mug.md": "A mug."}
	b := mount(t, node(t, target, embedder), files)
	put(t, b, "r.md", "# One\nWe refund in a week.\n# Two\nOld words.")
	upload := put(t, b, "r.md", "# One\nWe refund in a week.\n# Two\nNew words.")
	awaitFound(t, b, "my money", "r.md")
	wantFound(t, b, "money for XR200", "r.md tent.md")
	if got := names(t, b, Query{Text: "my money", Documents: []string{"mug.md"}}); got != "" {
		t.Errorf("a narrowed search found %q", got)
	}
	wantStored := func(want int) {
		t.Helper()
		testenv.Eventually(t, fmt.Sprint(want, " embeddings are stored"), func() bool {
			var n int
			_, err := b.db.Row(t.Context(), `SELECT count(*) FROM knowledge_embeddings`, nil, &n)
			return err == nil && n == want
		})
	}
	wantStored(4)

	before := len(mock.Embedded())
	wantFound(t, mount(t, node(t, target, embedder), files), "my money", "r.md")
	if got := mock.Embedded()[before:]; !slices.Equal(got, []string{"my money"}) {
		t.Errorf("a restart embedded %q", got)
	}
	if err := b.Delete(t.Context(), "a", upload.ID); err != nil {
		t.Fatal(err)
	}
	wantStored(2)
}

type hungEmbedder struct{}

func (hungEmbedder) Name() string { return "hung" }

func (hungEmbedder) Embed(ctx context.Context, _ []string) ([][]float32, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAHungEmbedderStopsNothing(t *testing.T) {
	t.Parallel()
	b := mount(t, node(t, testenv.SQLitePath(t), hungEmbedder{}), map[string]string{"r.md": "We refund in a week."})
	put(t, b, "tent.md", "A tent.")
	wantFound(t, b, "refund", "r.md")
	wantFound(t, b, "tents", "tent.md")
}

func TestEmbeddingsOutage(t *testing.T) {
	t.Parallel()
	mock, embedder := synonyms(t)
	mock.FailEmbeddings(http.StatusServiceUnavailable)
	b := mount(t, node(t, testenv.SQLitePath(t), embedder), map[string]string{"r.md": "We refund in a week."})
	put(t, b, "tent.md", "A tent.")
	wantFound(t, b, "refund", "r.md")
	wantFound(t, b, "my money", "")
	mock.FailEmbeddings(0)
	awaitFound(t, b, "my money", "r.md")
}
