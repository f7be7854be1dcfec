package gateway

import (
	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/config"
)

// Extensions are the back ends that a program adds to the built-in ones. The config
// file and agents refer to each one by its key.
type Extensions struct {
}

// backends returns the built-in back ends together with the extensions. e may be nil.
func (e *Extensions) backends() (*config.Backends, error) {
	return builtin.Backends(), nil
}
