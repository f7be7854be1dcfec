package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	channelPrefix = "turnway:"
	// everyNode is the inbox that all nodes read. Node ids are longer.
	everyNode = "news"
	// maxUnsentBytes is how much news waits for Redis before more is dropped.
	maxUnsentBytes = 16 << 20
	redisTimeout   = 2 * time.Second
)

var messagePool = sync.Pool{New: func() any { return new(encoder) }}

// A relay carries news between nodes over Redis pub/sub. An inbox is a Redis channel:
// each node reads its own and everyNode. Commits go to every node; live frames go
// only to the nodes that asked for them.
type relay struct {
	client redis.UniversalClient
	logger *slog.Logger
	node   string
	// prefix begins the name of every inbox.
	prefix string

	// subscription is nil while there is none. Once the Log is open, only runReceiver uses it.
	subscription *redis.PubSub

	// ready tells runSender that unsent has something.
	ready chan struct{}

	mu          sync.Mutex
	unsent      map[string]encoder // the next message for each inbox
	unsentBytes int
	scratch     encoder
}

// inboxPrefix names the database, in a hash tag so that a Redis cluster keeps one
// node's messages in order.
func inboxPrefix(databaseID string) string {
	return channelPrefix + "{" + databaseID + "}:"
}

// dialRelay fails if Redis refuses this node or serves another database. If it
// cannot be reached, the node starts without it and keeps trying.
func dialRelay(ctx context.Context, url, databaseID, node string, logger *slog.Logger) (*relay, error) {
	client, err := newRedisClient(url)
	if err != nil {
		return nil, fmt.Errorf("redis: %w", err)
	}
	r := &relay{
		client: client,
		logger: logger,
		node:   node,
		prefix: inboxPrefix(databaseID),
		ready:  make(chan struct{}, 1),
		unsent: map[string]encoder{},
	}

	err = r.subscribeToNews(ctx)
	if err == nil {
		err = r.checkOneDatabase(ctx)
	}
	if needsOperator(err) {
		return nil, errors.Join(fmt.Errorf("redis: %w", err), r.close())
	}
	if err != nil {
		r.warnUnreachable(err)
	}
	return r, nil
}

// needsOperator reports whether err is a mistake of configuration, which no retry will mend.
func needsOperator(err error) bool {
	return errors.Is(err, errNoPrimary) || errors.Is(err, errAnotherDatabase) || refused(err)
}

func (r *relay) close() error {
	r.unsubscribe()
	return r.client.Close()
}

// send adds a record to the next message for an inbox, or drops it if Redis is too far behind.
func (r *relay) send(inbox string, kind int64, fields func(encoder) encoder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsentBytes > maxUnsentBytes {
		return
	}

	message := r.unsent[inbox]
	if message == nil {
		spare := *messagePool.Get().(*encoder)
		message = spare[:0].string(r.node)
	}
	r.scratch = fields(r.scratch[:0])
	r.unsent[inbox] = message.int(kind).bytes(r.scratch)
	r.unsentBytes += len(r.scratch)

	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// runSender publishes all that has gathered for an inbox as one message, until ctx ends.
func (r *relay) runSender(ctx context.Context) {
	failing := false
	stopping := false
	for !stopping {
		select {
		case <-ctx.Done():
			stopping = true // the last commits are still sent
		case <-r.ready:
		}

		messages := r.takeUnsent()
		if len(messages) == 0 {
			continue
		}
		err := r.publish(messages)
		switch {
		case err != nil && !failing:
			r.logger.Warn("news cannot be sent to Redis; other nodes will catch up from the log", "error", err)
		case err == nil && failing:
			r.logger.Info("news is being sent to Redis again")
		}
		failing = err != nil
	}
}

func (r *relay) takeUnsent() map[string]encoder {
	r.mu.Lock()
	defer r.mu.Unlock()
	messages := r.unsent
	r.unsent = map[string]encoder{}
	r.unsentBytes = 0
	return messages
}

// publish sends messages and recycles their buffers. It gives up after redisTimeout,
// when the other nodes' polls have made its news stale.
func (r *relay) publish(messages map[string]encoder) error {
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	_, err := r.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for inbox, message := range messages {
			pipe.Publish(ctx, r.prefix+inbox, []byte(message))
		}
		return nil
	})
	if err != nil {
		return err // the client may still be writing the buffers
	}

	for _, message := range messages {
		messagePool.Put(&message)
	}
	return nil
}
