package modeltest

import (
	"reflect"
	"testing"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/anthropic"
	"github.com/turnway/turnway/internal/models/openai"
)

// A Role is a role of the `models` section, as a config file has it.
type Role struct {
	Provider        string            `json:"provider,omitempty"`
	Fallback        string            `json:"fallback,omitempty"`
	IdleTimeout     jsonx.Duration    `json:"idleTimeout,omitempty"`
	BaseURL         string            `json:"baseUrl,omitempty"`
	APIKey          string            `json:"apiKey,omitempty"`
	Model           string            `json:"model,omitempty"`
	API             string            `json:"api,omitempty"`
	ReasoningEffort string            `json:"reasoningEffort,omitempty"`
	MaxTokens       int               `json:"maxTokens,omitempty"`
	Temperature     *float64          `json:"temperature,omitempty"`
	Headers         map[string]string `json:"headers,omitempty"`
}

// Config is a role on the OpenAI routes, for chat or embeddings.
func (s *Server) Config() Role {
	return Role{Provider: models.ProviderOpenAI, BaseURL: s.URL, APIKey: APIKey, Model: ModelName}
}

// ResponsesConfig is a role on OpenAI's Responses route.
func (s *Server) ResponsesConfig() Role {
	role := s.Config()
	role.API = APIResponses
	return role
}

// AnthropicConfig is a role on the Anthropic route.
func (s *Server) AnthropicConfig() Role {
	role := s.Config()
	role.Provider = models.ProviderAnthropic
	return role
}

// APIs holds the method that gives a role on each chat route.
var APIs = map[string]func(*Server) Role{
	APIChat:      (*Server).Config,
	APIResponses: (*Server).ResponsesConfig,
	APIAnthropic: (*Server).AnthropicConfig,
}

// NewRoles is models.NewRoles with the providers that the mock stands in for.
func NewRoles(roles map[string]Role) (*models.Roles, error) {
	configs := map[string]models.Config{}
	for name, role := range roles {
		configs[name] = models.Config{
			Provider:    role.Provider,
			Fallback:    role.Fallback,
			IdleTimeout: role.IdleTimeout,
			Rest: func(into any) error {
				return strictjson.DecodeRest(jsonx.Must(role), reflect.TypeFor[models.Config](), into)
			},
		}
	}
	factories := models.Factories{models.ProviderOpenAI: openai.New, models.ProviderAnthropic: anthropic.New}
	return models.NewRoles(configs, factories, "")
}

// Open returns valid roles, and closes them when the test ends.
func Open(t testing.TB, roles map[string]Role) *models.Roles {
	t.Helper()
	opened, err := NewRoles(roles)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened
}
