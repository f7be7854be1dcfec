package tools_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/turnway/turnway/internal/tools"
	tt "github.com/turnway/turnway/internal/tools/toolstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func BenchmarkResolve(b *testing.B) {
	rows := make([]map[string]any, 10_000)
	for i := range rows {
		rows[i] = map[string]any{"id": i}
	}
	r := tt.NewRegistry(b, tt.Options{})
	s := tools.Scope{Objects: map[string][]map[string]any{"orders": rows}}
	defs := []tools.Definition{
		{Name: "orders", Type: tools.TypeObjectQuery},
		tt.Read("https://shop.example/"),
		tt.Write("https://shop.example/"),
	}
	defs[2].Parameters = []byte(`{"type":"object","properties":{"cents":{"type":"integer"}}}`)
	for b.Loop() {
		r.Resolve(b.Context(), defs, s)
	}
}
