package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/turnway/turnway/gateway/channel"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/tools"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/config"
)

// Extensions are the back ends that a program adds to the built-in ones. The config file
// and agents refer to each one by its key, which is 1 to 64 letters, digits, - or _.
// A key cannot be that of a built-in back end.
//
// Every node of a cluster needs the same Extensions.
type Extensions struct {
	// Models holds providers, for `provider:` in a role of `models`.
	Models map[string]model.Factory

	// Tools holds Go functions, for `native:` in an agent's tool or in a flow's action node.
	Tools map[string]tool.Func

	// Channels holds messaging services, for `type:` in an entry of `channels`.
	Channels map[string]channel.Factory
}

// backends returns the built-in back ends together with the extensions. e may be nil.
func (e *Extensions) backends() (*config.Backends, error) {
	backends := builtin.Backends()
	if e == nil {
		return backends, nil
	}
	for _, name := range slices.Sorted(maps.Keys(e.Tools)) {
		if err := tools.CheckNative(e.Tools[name]); err != nil {
			return nil, fmt.Errorf("Extensions.Tools: %q: %w", name, err)
		}
	}
	return backends, cmp.Or(
		register("Models", backends.Models, e.Models),
		register("Tools", backends.Tools.Natives, e.Tools),
		register("Channels", backends.Channels, e.Channels),
	)
}

var extensionName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// register adds one field of the Extensions to the built-in back ends of its kind.
//
//nolint:staticcheck // the errors start with a Go name, which keeps its capital
func register[T any](field string, into, extensions map[string]T) error {
	for _, name := range slices.Sorted(maps.Keys(extensions)) {
		_, taken := into[name]
		switch {
		case !extensionName.MatchString(name):
			return fmt.Errorf("Extensions.%s: the name %q must be 1 to 64 letters, digits, - or _", field, name)
		case taken:
			return fmt.Errorf("Extensions.%s: the name %q is built in; choose another", field, name)
		case reflect.ValueOf(extensions[name]).IsZero():
			return fmt.Errorf("Extensions.%s: %q is empty", field, name)
		}
		into[name] = extensions[name]
	}
	return nil
}
