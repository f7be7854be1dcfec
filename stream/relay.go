package stream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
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

// A relay carries news between nodes over Redis pub/sub. Commits go to every
// node; live frames go only to the inboxes of nodes that asked for them.
type relay struct {
	client redis.UniversalClient
	inbox  *redis.PubSub
	logger *slog.Logger
	node   string
	// prefix names the database, in a hash tag so that a cluster keeps one
	// node's messages in order.
	prefix string

	ready chan struct{}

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
	ctx, cancel := context.WithTimeout(ctx, 3*redisTimeout)
	defer cancel()
	r.inbox = client.Subscribe(ctx, r.prefix+everyNode, r.prefix+node)
	if _, err = r.inbox.Receive(ctx); err == nil {
		err = r.checkAlone(ctx)
	}
	if unreachable(err) {
		logger.Warn("Redis is unreachable; until it answers, news from other nodes comes late and without live frames", "error", err)
	} else if err != nil {
		return nil, errors.Join(fmt.Errorf("redis: %w", err), r.close())
	}
	return r, nil
}

// checkAlone looks for the inboxes of another database's nodes.
func (r *relay) checkAlone(ctx context.Context) error {
	check := func(ctx context.Context, server redis.Cmdable) error {
		channels, err := server.PubSubChannels(ctx, channelPrefix+"*:"+everyNode).Result()
		for _, channel := range channels {
			if !strings.HasPrefix(channel, r.prefix) {
				return errAnotherDatabase
			}
		}
		return err
	}
	if cluster, ok := r.client.(*redis.ClusterClient); ok {
		return cluster.ForEachShard(ctx, func(ctx context.Context, shard *redis.Client) error { return check(ctx, shard) })
	}
	return check(ctx, r.client)
}

var errAnotherDatabase = errors.New("nodes of another database are using this Redis, and could not share sessions with this one; " +
	"give every node the same --database postgres://… URL, or give this node a Redis of its own")

func (r *relay) close() error {
	if r == nil {
		return nil
	}
	return errors.Join(r.inbox.Close(), r.client.Close())
}

func (r *relay) send(inbox string, kind int64, fields func(encoder) encoder) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsentBytes > maxUnsentBytes {
		return
	}
	message := r.unsent[inbox]
	if message == nil {
		message = message.string(r.node)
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
	for failing := false; ctx.Err() == nil; {
		select {
		case <-ctx.Done(): // the last commits are still sent
		case <-r.ready:
		}
		r.mu.Lock()
		unsent := r.unsent
		r.unsent, r.unsentBytes = map[string]encoder{}, 0
		r.mu.Unlock()
		if len(unsent) == 0 {
			continue
		}
		_, err := r.client.Pipelined(context.Background(), func(pipe redis.Pipeliner) error {
			for inbox, message := range unsent {
				pipe.Publish(context.Background(), r.prefix+inbox, []byte(message))
			}
			return nil
		})
		if err != nil && !failing {
			r.logger.Warn("Redis is unreachable; other nodes will catch up from the log", "error", err)
		} else if err == nil && failing {
			r.logger.Info("Redis is back")
		}
		failing = err != nil
	}
}

func (r *relay) keepReceiving(ctx context.Context, h *hub) {
	messages := r.inbox.ChannelWithSubscriptions(redis.WithChannelSize(256))
	for {
		select {
		case <-ctx.Done():
			return
		case received := <-messages:
			if message, ok := received.(*redis.Message); ok {
				h.receive([]byte(message.Payload))
				continue
			}
			// A new subscription: whatever was sent before it is lost.
			select {
			case h.recheck <- struct{}{}:
			default:
			}
		}
	}
}
