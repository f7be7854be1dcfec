package config

// Backends are the model providers, tool types and channel types that a config may
// name. Each one checks its own section, so this package imports none of them.
type Backends struct {
}
