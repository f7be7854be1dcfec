package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
)

// sources remembers where each setting came from, for error messages.
type sources struct {
	file      string
	lines     map[string]int    // path → line of the file
	overrides map[string]string // path → flag or variable
}

// locate starts a fault's message with the place where it can be mended.
func (s *sources) locate(err error) error {
	for path := strictjson.Path(err); path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if name, ok := s.overrides[path]; ok {
			return fmt.Errorf("%s: %w", name, err)
		}
		if line, ok := s.lines[path]; ok {
			return fmt.Errorf("%s: line %d: %w", s.file, line, err)
		}
	}
	if s.file == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.file, err)
}

// override lays the flags and variables over the file's settings.
func (c *Config) override(o Options, from *sources) error {
	for _, setting := range []struct {
		key, variable, flag string
		value               *string
	}{
		{"listen", "TURNWAY_LISTEN", o.Listen, &c.Listen},
		{"database", "TURNWAY_DATABASE", o.Database, &c.Database},
		{"redis", "TURNWAY_REDIS", o.Redis, &c.Redis},
		{"publicUrl", "TURNWAY_PUBLIC_URL", "", &c.PublicURL},
		{"bucket", "TURNWAY_BUCKET", "", &c.Bucket},
		{"secretKey", "TURNWAY_SECRET_KEY", "", &c.SecretKey},
		{"metricsListen", "TURNWAY_METRICS_LISTEN", "", &c.MetricsListen},
	} {
		if setting.flag != "" {
			*setting.value = setting.flag
			from.overrides[setting.key] = "--" + setting.key
		} else if value := os.Getenv(setting.variable); value != "" {
			*setting.value = value
			from.overrides[setting.key] = setting.variable
		}
	}
	for _, list := range []struct {
		key, variable string
		value         *[]string
	}{
		{"trustedProxies", "TURNWAY_TRUSTED_PROXIES", &c.TrustedProxies},
		{"mcp.allowedOrigins", "TURNWAY_MCP_ALLOWED_ORIGINS", &c.MCP.AllowedOrigins},
	} {
		if value := os.Getenv(list.variable); value != "" {
			*list.value = strings.Fields(strings.ReplaceAll(value, ",", " "))
			from.overrides[list.key] = list.variable
		}
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	if value := os.Getenv("TURNWAY_SNAPSHOT_INTERVAL"); value != "" {
		if err := c.SnapshotInterval.UnmarshalJSON([]byte(strconv.Quote(value))); err != nil {
			return fmt.Errorf("TURNWAY_SNAPSHOT_INTERVAL: %w", err)
		}
	}
	return c.chooseDefaultModel(cmp.Or(o.ModelURL, os.Getenv("TURNWAY_MODEL_URL")), cmp.Or(o.Model, os.Getenv("TURNWAY_MODEL")), from)
}

// chooseDefaultModel applies --model-url and --model to the default role, and
// makes that role where the file has left the server without one that it needs.
func (c *Config) chooseDefaultModel(url, name string, from *sources) error {
	role, written := c.Models[models.DefaultRole]
	chosen := url != "" || name != ""
	if !chosen && (written || !c.Demo && len(c.ChatRoles()) > 0) {
		return nil
	}
	key := strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	switch {
	case written && role.Provider != models.ProviderDemo:
		role.BaseURL = cmp.Or(url, role.BaseURL)
		role.Model = cmp.Or(name, role.Model)
	case !chosen && (key == "" || c.File != ""):
		role = models.Config{Provider: models.ProviderDemo}
	case url != "" && name == "":
		return errors.New("--model-url needs --model too: the name that this server knows the model by")
	default:
		url = cmp.Or(url, os.Getenv("OPENAI_BASE_URL"))
		if url == "" && key == "" {
			return errors.New("--model needs a server: give --model-url, or set OPENAI_API_KEY to use OpenAI")
		}
		role = models.Config{Provider: models.ProviderOpenAI, BaseURL: url, APIKey: key, Model: cmp.Or(name, models.DefaultOpenAIModel)}
	}
	if url != "" {
		from.overrides["models.default.baseUrl"] = "--model-url"
	}
	if c.Models == nil {
		c.Models = map[string]models.Config{}
	}
	c.Models[models.DefaultRole] = role
	return nil
}
