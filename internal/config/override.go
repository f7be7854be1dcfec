package config

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// override lays the flags and variables over the file's settings.
func (c *Config) override(o Options) error {
	c.overrideText(&c.Listen, "listen", "TURNWAY_LISTEN", o.Listen)
	c.overrideText(&c.Database, "database", "TURNWAY_DATABASE", o.Database)
	c.overrideText(&c.Redis, "redis", "TURNWAY_REDIS", o.Redis)
	c.overrideText(&c.PublicURL, "publicUrl", "TURNWAY_PUBLIC_URL", "")
	c.overrideText(&c.Bucket, "bucket", "TURNWAY_BUCKET", "")
	c.overrideText(&c.SecretKey, "secretKey", "TURNWAY_SECRET_KEY", "")
	c.overrideText(&c.MetricsListen, "metricsListen", "TURNWAY_METRICS_LISTEN", "")
	c.overrideList(&c.TrustedProxies, "trustedProxies", "TURNWAY_TRUSTED_PROXIES")
	c.overrideList(&c.MCP.AllowedOrigins, "mcp.allowedOrigins", "TURNWAY_MCP_ALLOWED_ORIGINS")
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")

	if interval := os.Getenv("TURNWAY_SNAPSHOT_INTERVAL"); interval != "" {
		if err := c.SnapshotInterval.UnmarshalJSON([]byte(strconv.Quote(interval))); err != nil {
			return fmt.Errorf("TURNWAY_SNAPSHOT_INTERVAL: %w", err)
		}
	}

	modelURL := cmp.Or(o.ModelURL, os.Getenv("TURNWAY_MODEL_URL"))
	modelName := cmp.Or(o.Model, os.Getenv("TURNWAY_MODEL"))
	return c.chooseDefaultModel(modelURL, modelName)
}

// overrideText takes the value of the flag that is named like the key, or "" if there is none.
func (c *Config) overrideText(setting *string, key, variable, flagValue string) {
	switch {
	case flagValue != "":
		*setting = flagValue
		c.from.overrides[key] = "--" + key
	case os.Getenv(variable) != "":
		*setting = os.Getenv(variable)
		c.from.overrides[key] = variable
	}
}

func (c *Config) overrideList(setting *[]string, key, variable string) {
	if value := os.Getenv(variable); value != "" {
		*setting = strings.Fields(strings.ReplaceAll(value, ",", " "))
		c.from.overrides[key] = variable
	}
}
