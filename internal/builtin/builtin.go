// Package builtin registers the back ends that come with Turnway.
package builtin

import (
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/anthropic"
	"github.com/turnway/turnway/internal/models/demo"
	"github.com/turnway/turnway/internal/models/openai"
)

// Backends returns the built-in back ends. The caller may add to the result.
func Backends() *config.Backends {
	return &config.Backends{
		Models: models.Factories{
			models.ProviderOpenAI:    openai.New,
			models.ProviderAnthropic: anthropic.New,
			models.ProviderDemo:      demo.New,
		},
	}
}
