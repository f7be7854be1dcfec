package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
)

// OpenModels makes the providers of the `models` section, which the caller must close.
// gatewayURL is empty unless a gateway is starting.
func (c *Config) OpenModels(gatewayURL string) (*models.Roles, error) {
	return models.NewRoles(c.Models, c.backends.Models, gatewayURL)
}

func (c *Config) checkModels() error {
	if c.backends == nil {
		return nil
	}
	roles, err := c.OpenModels("")
	if err != nil {
		return err
	}
	roles.Close()
	return nil
}

// ChatRoles lists the model roles that an agent may name.
func (c *Config) ChatRoles() []string {
	roles := slices.Sorted(maps.Keys(c.Models))
	return slices.DeleteFunc(roles, func(role string) bool { return role == models.EmbeddingsRole })
}

// UsesDemoModel reports whether the default role is the built-in stand-in.
func (c *Config) UsesDemoModel() bool {
	return c.Models[models.DefaultRole].Provider == models.ProviderDemo
}

// HasOnlyRemoteAgents reports whether the file has agents, and none of them needs a model.
func (c *Config) HasOnlyRemoteAgents() bool {
	return !c.Demo && len(c.Agents) > 0 && !slices.ContainsFunc(c.Agents, func(a *agent.Agent) bool { return a.Remote == nil })
}

// attachModelSections lets each provider decode its own keys.
func (c *Config) attachModelSections() {
	for name, role := range c.Models {
		role.Rest = restOf[models.Config](section{node: c.from.sections[strictjson.Join("models", name)]})
		c.Models[name] = role
	}
}

// chooseDefaultModel applies --model-url and --model to the default role, and
// makes that role where the file has left the server without one that it needs.
func (c *Config) chooseDefaultModel(url, name string) error {
	role, written := c.Models[models.DefaultRole]
	chosen := url != "" || name != ""
	hasOtherRoles := !c.Demo && len(c.ChatRoles()) > 0
	if !chosen && (written || hasOtherRoles) {
		return nil
	}

	key := strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	switch {
	case written && !c.UsesDemoModel():
		if name != "" {
			c.from.overrides["models.default.model"] = "--model"
		}
		role.Rest = restOf[models.Config](section{
			node:      c.from.sections["models.default"],
			overrides: map[string]string{"baseUrl": url, "model": name},
		})
	case !chosen && (key == "" || c.File != ""):
		role = models.Config{Provider: models.ProviderDemo}
	case url != "" && name == "":
		return errors.New("--model-url needs --model too: the name that this server knows the model by")
	default:
		url = cmp.Or(url, os.Getenv("OPENAI_BASE_URL"))
		if url == "" && key == "" {
			return errors.New("--model needs a server: give --model-url, or set OPENAI_API_KEY to use OpenAI")
		}
		keys := map[string]string{"baseUrl": url, "apiKey": key, "model": cmp.Or(name, models.DefaultOpenAIModel)}
		role = models.Config{Provider: models.ProviderOpenAI, Rest: restOf[models.Config](section{overrides: keys})}
	}

	if url != "" {
		c.from.overrides["models.default.baseUrl"] = "--model-url"
	}
	if c.Models == nil {
		c.Models = map[string]models.Config{}
	}
	c.Models[models.DefaultRole] = role
	return nil
}
