package command_test

import (
	"testing"

	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/httptool"
	tt "github.com/turnway/turnway/internal/tools/toolstest"
)

func TestCommand(t *testing.T) {
	r := tt.NewRegistry(t, tt.Options{})
	open := tt.Offer(t, r, tools.Definition{Name: "open_cart", Type: tools.TypeCommand, VisitorMayConfirm: true}, tools.Scope{})
	got := r.Run(t.Context(), open, "c", []byte(`{"tab":2}`), tools.Scope{})
	if !open.Write || !open.Confirm || !open.OwnerMayConfirm || got.Status != tools.StatusOK || string(got.Command) != `{"tab":2}` {
		t.Errorf("%+v gave %+v", open, got)
	}
	if got := r.Run(t.Context(), open, "c", nil, tools.Scope{Sandbox: true}); !got.Simulated || got.Command != nil {
		t.Errorf("in a sandbox it gave %+v", got)
	}
	if _, err := httptool.Describe(open.Definition, nil); err == nil {
		t.Error("a command has an HTTP request")
	}
}
