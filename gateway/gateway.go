// Package gateway is the Turnway server: its sockets, its routes and all that
// stands behind them. A Go program embeds it with New, Serve and Shutdown, and
// adds its own models, tools and channels through [Extensions].
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/config"
)

// A Config says where a Gateway's settings come from. Its fields beat the
// TURNWAY_* variables, which beat the file. The zero Config serves the demo agent
// on 127.0.0.1:8080, with its data in ./turnway.db.
type Config struct {
	// File is the path of a YAML config file.
	File string
	// Listen is a host and port; port 0 picks a free one.
	Listen string
	// Database is a SQLite file's path or a postgres:// URL.
	Database string
	// Redis is the URL of the Redis that joins this node to the others.
	Redis string
	// ModelURL and Model name an OpenAI-compatible server and a model of it, for
	// the default role.
	ModelURL, Model string
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Extensions adds models, tools and channels. It is a pointer so that Config stays comparable.
	Extensions *Extensions
}

// A Gateway is one node.
type Gateway struct {
	*parts
	listener     net.Listener
	http         *fasthttp.Server
	sockets      *socket.Server
	socketCounts *limit.SocketCounts
	// incoming and unsent bound the memory of large requests, and of large frames and responses.
	incoming *limit.Buffers
	unsent   *limit.Buffers

	proxyWarning sync.Once
	shutdown     sync.Once
}

// New reads the settings, binds the port and opens the database. The Gateway
// takes up unfinished turns at once, and requests from Serve on.
func New(c Config) (*Gateway, error) {
	backends, err := c.Extensions.backends()
	if err != nil {
		return nil, err
	}
	settings, err := config.Load(config.Options{
		File:     c.File,
		Listen:   c.Listen,
		Database: c.Database,
		Redis:    c.Redis,
		ModelURL: c.ModelURL,
		Model:    c.Model,
		Backends: backends,
	})
	if err != nil {
		return nil, err
	}
	p := &parts{settings: settings, backends: backends, logger: telemetry.WithTraceIDs(cmp.Or(c.Logger, slog.Default()))}
	listener, err := p.listen()
	if err != nil {
		return nil, err
	}
	if err := p.open(context.Background()); err != nil {
		return nil, errors.Join(err, p.close(), listener.Close())
	}
	g := &Gateway{parts: p, listener: listener}
	g.openSockets()
	g.http = g.newServer()
	g.startChecks()
	return g, nil
}

// listen binds the public port, and sets url.
func (p *parts) listen() (net.Listener, error) {
	plain, err := listenTCP(p.settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	listener := plain
	scheme := "http://"
	host := plain.Addr().String()
	address := plain.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		host = "localhost:" + strconv.Itoa(address.Port)
	}
	if p.settings.TLS != (config.TLS{}) {
		listener, err = secure(plain, p.settings.TLS, p.logger)
		if err != nil {
			return nil, errors.Join(err, plain.Close())
		}
		scheme = "https://"
	}
	p.url = cmp.Or(p.settings.PublicURL, scheme+host)
	return listener, nil
}

// URL is where clients reach the Gateway: its publicUrl, or else its own port.
func (g *Gateway) URL() string { return g.url }

// Addr is the address that the Gateway listens on.
func (g *Gateway) Addr() net.Addr { return g.listener.Addr() }

// Serve answers requests, and returns nil after Shutdown.
func (g *Gateway) Serve() error { return g.http.Serve(g.listener) }

// requestGrace is how long open HTTP requests get once the port has closed.
const requestGrace = 2 * time.Second

// Shutdown turns readiness off and lets running turns finish, until ctx ends or
// the config's shutdownGrace has passed; other nodes, or the next start, take up
// the rest. Then it closes the port, each socket with 1012, and the database.
func (g *Gateway) Shutdown(ctx context.Context) (err error) {
	g.shutdown.Do(func() {
		grace, cancel := context.WithTimeout(ctx, time.Duration(g.settings.ShutdownGrace))
		defer cancel()
		g.engine.Shutdown(grace)
		g.endMCPCalls()

		var closing sync.WaitGroup
		closing.Go(func() { g.sockets.Shutdown(ctx) })
		requests, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestGrace)
		defer cancel()
		_ = g.http.ShutdownWithContext(requests) // a request that is still open is cut off
		_ = g.listener.Close()                   // in case Serve was never called
		closing.Wait()
		err = g.close()
	})
	return err
}
