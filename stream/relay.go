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

var spareMessages = sync.Pool{New: func() any { return new(encoder) }}

// A relay carries news between nodes over Redis pub/sub. Commits go to every
// node; live frames go only to the inboxes of nodes that asked for them.
type relay struct {
	client redis.UniversalClient
	logger *slog.Logger
	node   string
	// prefix names the database, in a hash tag so that a cluster keeps one
	// node's messages in order.
	prefix string

	ready chan struct{}
	// inbox is nil while there is no subscription. Once open, only keepReceiving uses it.
	inbox *redis.PubSub

	mu          sync.Mutex
	unsent      map[string]encoder // by inbox
	unsentBytes int
	scratch     encoder
}

// dialRelay fails if Redis refuses this node or serves another database. If it
// cannot be reached, the node starts without it and keeps trying.
func dialRelay(ctx context.Context, url, databaseID, node string, logger *slog.Logger) (*relay, error) {
	client, err := newRedisClient(url)
	if err != nil {
		return nil, fmt.Errorf("redis: %w", err)
	}
	r := &relay{
		client: client, logger: logger, node: node, prefix: channelPrefix + "{" + databaseID + "}:",
		ready: make(chan struct{}, 1), unsent: map[string]encoder{},
	}
	if err = r.subscribe(ctx); err == nil {
		err = r.checkAlone(ctx)
	}
	switch {
	case errors.Is(err, redis.Nil):
		return nil, errors.Join(errors.New("redis: the Sentinels watch no primary with this master_name"), r.close())
	case errors.Is(err, errAnotherDatabase) || refused(err):
		return nil, errors.Join(fmt.Errorf("redis: %w", err), r.close())
	case err != nil:
		r.warnDeaf(err)
	}
	return r, nil
}

func (r *relay) close() error {
	r.unsubscribe()
	return r.client.Close()
}

func (r *relay) send(inbox string, kind int64, fields func(encoder) encoder) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsentBytes > maxUnsentBytes {
		return
	}
	message := r.unsent[inbox]
	if message == nil {
		message = (*spareMessages.Get().(*encoder))[:0].string(r.node)
	}
	r.scratch = fields(r.scratch[:0])
	r.unsent[inbox] = message.int(kind).bytes(r.scratch)
	r.unsentBytes += len(r.scratch)
	select {
	case r.ready <- struct{}{}:
	default:
	}
}

// keepSending publishes all that has gathered for an inbox as one message.
func (r *relay) keepSending(ctx context.Context) {
	for failing, last := false, false; !last; {
		select {
		case <-ctx.Done():
			last = true // the last commits are still sent
		case <-r.ready:
		}
		r.mu.Lock()
		unsent := r.unsent
		r.unsent = map[string]encoder{}
		r.unsentBytes = 0
		r.mu.Unlock()
		if len(unsent) == 0 {
			continue
		}
		err := r.publish(unsent)
		for _, message := range unsent {
			if err == nil { // else the client may still be writing it
				spareMessages.Put(&message)
			}
		}
		if err != nil && !failing {
			r.logger.Warn("news cannot be sent to Redis; other nodes will catch up from the log", "error", err)
		} else if err == nil && failing {
			r.logger.Info("news is being sent to Redis again")
		}
		failing = err != nil
	}
}

// publish gives up when the other nodes' polls have made its news stale.
func (r *relay) publish(messages map[string]encoder) error {
	ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
	defer cancel()
	_, err := r.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for inbox, message := range messages {
			pipe.Publish(ctx, r.prefix+inbox, []byte(message))
		}
		return nil
	})
	return err
}
