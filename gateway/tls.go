package gateway

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/config"
)

// certificateRefresh is how soon a renewed certificate is served.
const certificateRefresh = 5 * time.Second

// A certificate follows its files, so that renewing it needs no restart.
type certificate struct {
	files  config.TLS
	logger *slog.Logger

	mu     sync.Mutex
	pair   *tls.Certificate
	readAt time.Time
}

func secure(listener net.Listener, files config.TLS, logger *slog.Logger) (net.Listener, error) {
	c := &certificate{files: files, logger: logger}
	if err := c.read(); err != nil {
		return nil, err
	}
	return tls.NewListener(listener, &tls.Config{GetCertificate: c.current, NextProtos: []string{"http/1.1"}}), nil
}

func (c *certificate) read() error {
	c.readAt = time.Now()
	pair, err := tls.LoadX509KeyPair(c.files.CertFile, c.files.KeyFile)
	if err != nil {
		return fmt.Errorf("tls: %w", err)
	}
	c.pair = &pair
	return nil
}

func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) > certificateRefresh {
		if err := c.read(); err != nil {
			c.logger.Warn("the certificate cannot be read again, so the last one stays in use", "error", err)
		}
	}
	return c.pair, nil
}
