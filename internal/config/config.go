// Package config reads the server's settings. A flag beats a TURNWAY_*
// variable, which beats the file, which beats the default.
//
// It is the only package that expands ${VAR} or takes a file's path from a
// definition.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/channels"
	"github.com/turnway/turnway/internal/models"
)

// Options are the command line's flags. An empty one is not set.
type Options struct {
	File     string
	Listen   string
	Database string
	Redis    string
	ModelURL string
	Model    string

	// Backends check their own sections. With nil those sections go unchecked, which
	// lets a command that needs only the database read the config of an extended server.
	Backends *Backends
}

// A Config from Load is valid and has its defaults filled in.
type Config struct {
	Listen           string         `json:"listen"`
	PublicURL        string         `json:"publicUrl"` // without a final slash
	Database         string         `json:"database"`
	Redis            string         `json:"redis"`
	Bucket           string         `json:"bucket"`
	SecretKey        string         `json:"secretKey"`
	MetricsListen    string         `json:"metricsListen"`
	SnapshotInterval jsonx.Duration `json:"snapshotInterval"`
	ShutdownGrace    jsonx.Duration `json:"shutdownGrace"`
	Retention        jsonx.Duration `json:"retention"` // 0 keeps sessions for ever
	TLS              TLS            `json:"tls"`
	TrustedProxies   []string       `json:"trustedProxies"`
	Limits           limit.Config   `json:"limits"`
	Egress           Egress         `json:"egress"`
	MCP              MCP            `json:"mcp"`

	Models   map[string]models.Config `json:"models"`
	Keys     []keys.Configured        `json:"keys"`
	Agents   []*agent.Agent           `json:"agents"`
	CRM      CRM                      `json:"crm"`
	Channels []channels.Config        `json:"channels"`

	// File is the config file's path, or "" if there is none.
	File string `json:"-"`
	// Proxies is TrustedProxies, parsed.
	Proxies limit.Proxies `json:"-"`
	// Demo asks for the demo agent: there is no file, or it has no `agents`.
	Demo bool `json:"-"`

	from     *sources
	backends *Backends
}

// TLS names the PEM files of the public port's certificate. Without them it is plain HTTP.
type TLS struct {
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
}

// Egress lists the private addresses that a URL from the network may reach.
type Egress struct {
	Allow []string `json:"allow"`
}

// Load reads and checks the settings. It opens no connection.
func Load(o Options) (*Config, error) {
	file := cmp.Or(o.File, os.Getenv("TURNWAY_CONFIG"))
	c := &Config{
		File:             file,
		SnapshotInterval: jsonx.Duration(50 * time.Millisecond),
		ShutdownGrace:    jsonx.Duration(25 * time.Second),
		Limits:           limit.Defaults(),
		from:             newSources(file),
		backends:         o.Backends,
	}
	if c.File != "" {
		if err := c.readFile(); err != nil {
			return nil, c.from.locate(err)
		}
		c.resolvePaths()
	}
	c.Demo = c.Agents == nil

	if err := c.override(o); err != nil {
		return nil, err
	}
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:8080")
	c.Database = cmp.Or(c.Database, c.besideFile("turnway.db"))

	if err := c.validate(); err != nil {
		return nil, c.from.locate(err)
	}
	return c, nil
}

func (c *Config) resolvePaths() {
	if c.Database != "" && !isURL(c.Database) {
		c.Database = c.besideFile(c.Database)
	}
	if c.TLS.CertFile != "" && c.TLS.KeyFile != "" {
		c.TLS = TLS{CertFile: c.besideFile(c.TLS.CertFile), KeyFile: c.besideFile(c.TLS.KeyFile)}
	}
	for _, a := range c.Agents {
		for i, path := range a.Knowledge {
			if path != "" {
				a.Knowledge[i] = c.besideFile(path)
			}
		}
	}
}

func (c *Config) besideFile(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.File), path)
}
