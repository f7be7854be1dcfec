package stream

import (
	"cmp"
	"context"
	"crypto/hpke"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/db"
)

// Options say where a Log keeps its events and how it meets other nodes.
type Options struct {
	// Database is a SQLite file's path or a postgres:// URL.
	Database string
	// Redis is a redis://, redis+sentinel:// or redis+cluster:// URL, or the same
	// with rediss for TLS. Without one, news stays within this process.
	Redis string
	// LeaseTimeout is how long a silent node keeps its leases: 8 s by default.
	// Followers check the log for lost news four times in that span.
	LeaseTimeout time.Duration
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

const defaultLeaseTimeout = 8 * time.Second

// A Log is one node's handle on the sessions. It is safe for concurrent use.
type Log struct {
	db           *db.DB
	node         string
	leaseTimeout time.Duration
	logger       *slog.Logger
	// noticeKey opens the notices of erasures. It is never stored.
	noticeKey hpke.PrivateKey

	hub       *hub
	commits   commitQueue
	heartbeat heartbeatState

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Open opens the database, brings its schema up to date and joins the other
// nodes. It refuses a Redis on which nodes of another database are running.
func Open(ctx context.Context, o Options) (*Log, error) {
	noticeKey, err := noticeKEM.GenerateKey()
	if err != nil {
		return nil, err
	}
	database, err := db.Open(ctx, o.Database)
	if err != nil {
		return nil, err
	}
	l := &Log{
		db:           database,
		node:         strings.ToLower(rand.Text()[:12]),
		leaseTimeout: cmp.Or(o.LeaseTimeout, defaultLeaseTimeout),
		logger:       cmp.Or(o.Logger, slog.Default()),
		noticeKey:    noticeKey,
		commits:      commitQueue{waiting: make(chan *pendingCommit, maxWaitingCommits)},
	}
	l.hub = newHub(l.node, l.leaseTimeout)

	var relay *relay
	if o.Redis != "" {
		relay, err = dialRelay(ctx, o.Redis, database.ID, l.node, l.logger)
		if err != nil {
			return nil, errors.Join(err, database.Close())
		}
		l.hub.peers = relay
	}
	// A node starts on a full disk, so that sessions can be erased through it.
	if err := l.sendHeartbeat(ctx); err != nil && !db.IsFull(err) {
		return nil, errors.Join(err, l.hub.peers.close(), database.Close())
	}

	l.startWorkers(context.WithoutCancel(ctx), relay)
	return l, nil
}

// startWorkers starts the goroutines that run until Close. relay is nil without Redis.
func (l *Log) startWorkers(ctx context.Context, relay *relay) {
	ctx, l.stop = context.WithCancel(ctx)
	l.startCommitters()
	l.workers.Go(func() { l.runHeartbeat(ctx) })
	l.workers.Go(func() { l.runPoller(ctx) })
	l.workers.Go(func() { l.runTidying(ctx) })
	if relay != nil {
		l.workers.Go(func() { relay.runSender(ctx) })
		l.workers.Go(func() { relay.runReceiver(ctx, l.hub) })
	}
}

// Close finishes the commits in progress and gives up this node's leases, so
// that other nodes take them at once.
func (l *Log) Close() error {
	l.commits.close()
	l.stop()
	l.workers.Wait()
	leave := []db.Statement{
		{SQL: `UPDATE sessions SET lease_node = $1 WHERE lease_node = $2`, Args: []any{handedOver, l.node}},
		{SQL: `DELETE FROM nodes WHERE id = $1`, Args: []any{l.node}},
		{SQL: `DELETE FROM erasure_notices WHERE node = $1`, Args: []any{l.node}},
	}
	if _, err := l.db.Batch(context.Background(), leave); err != nil {
		l.logger.Warn("this node's leases will be left to run out", "error", err)
	}
	return errors.Join(l.hub.peers.close(), l.db.Close())
}

// DB is the open database, for the rest of Turnway to share. Its type is
// internal, and its methods are no part of this package's API.
func (l *Log) DB() *db.DB { return l.db }
