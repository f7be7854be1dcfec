// Package builtin registers the back ends that come with Turnway.
package builtin

import "github.com/turnway/turnway/internal/config"

// Backends returns the built-in back ends. The caller may add to the result.
func Backends() *config.Backends {
	return &config.Backends{}
}
