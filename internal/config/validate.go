package config

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/db"
)

const minSecretKey = 16

func (c *Config) validate() error {
	return cmp.Or(
		c.checkServer(),
		c.TLS.check(),
		c.readProxies(),
		c.Limits.Validate(),
		c.Egress.check(),
		c.MCP.check(),
		c.checkModels(),
		c.checkKeys(),
		c.checkAgents(),
		c.checkCRM(),
		c.checkChannels(),
	)
}

// checkServer never quotes a URL, which may hold a password.
func (c *Config) checkServer() error {
	switch {
	case isURL(c.Database) && !db.IsPostgres(c.Database):
		return fault.At("database", "must be the path of a SQLite file or a postgres:// URL")
	case c.Redis != "" && (!strings.HasPrefix(c.Redis, "redis") || !isURL(c.Redis)):
		return fault.At("redis", "must be a URL, such as redis://127.0.0.1:6379")
	case c.SecretKey != "" && len(c.SecretKey) < minSecretKey:
		return fault.At("secretKey", "needs %d characters or more", minSecretKey)
	case c.PublicURL != "" && !isBaseURL(c.PublicURL):
		return fault.At("publicUrl", "must be an http or https URL, such as https://chat.example.com")
	}
	return cmp.Or(checkAddress("listen", c.Listen), checkAddress("metricsListen", c.MetricsListen))
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || u.RawQuery != "" || u.Fragment != "" {
		return false
	}
	return u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func isURL(text string) bool { return strings.Contains(text, "://") }

func checkAddress(path, address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if address != "" && err != nil {
		return fault.At(path, "%q is not a host and port; write 127.0.0.1:8080, or :8080 for every interface", address)
	}
	return nil
}

func (t TLS) check() error {
	switch {
	case t == TLS{}:
		return nil
	case t.CertFile == "" || t.KeyFile == "":
		return fault.At("tls", "needs both certFile and keyFile")
	}
	if _, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile); err != nil {
		return fault.At("tls", "%v", err)
	}
	return nil
}

func (c *Config) readProxies() (err error) {
	c.Proxies, err = limit.ParseProxies(c.TrustedProxies)
	return err
}

func (e Egress) check() error {
	for i, entry := range e.Allow {
		if _, err := egress.New([]string{entry}); err != nil {
			_, why, _ := strings.Cut(err.Error(), ": ")
			return fault.At(fmt.Sprintf("egress.allow[%d]", i), "%s", why)
		}
	}
	return nil
}

func (c *Config) checkKeys() error {
	seen := map[string]int{}
	for i, entry := range c.Keys {
		path := fmt.Sprintf("keys[%d]", i)
		if err := entry.Validate(); err != nil {
			return strictjson.Under(path, err)
		}
		if first, repeated := seen[entry.Key]; repeated {
			return fault.At(path+".key", "is the same as that of keys[%d]; each entry needs its own", first)
		}
		seen[entry.Key] = i
	}
	return nil
}
