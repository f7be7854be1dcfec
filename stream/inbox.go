package stream

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const resubscribePause = 250 * time.Millisecond

func (r *relay) subscribe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*redisTimeout)
	defer cancel()
	r.inbox = r.client.Subscribe(ctx)
	err := r.inbox.Subscribe(ctx, r.prefix+everyNode, r.prefix+r.node)
	if err == nil {
		_, err = r.inbox.ReceiveTimeout(ctx, redisTimeout)
	}
	if err != nil {
		r.unsubscribe()
	}
	return err
}

func (r *relay) unsubscribe() {
	if r.inbox != nil {
		_ = r.inbox.Close() // it may be closed or broken already
		r.inbox = nil
	}
}

func (r *relay) warnDeaf(err error) {
	r.logger.Warn("Redis is unreachable; until it answers, news from other nodes comes late and without live frames", "error", err)
}

func (r *relay) keepReceiving(ctx context.Context, h *hub) {
	for {
		if r.inbox != nil {
			if err := r.listen(ctx, h); ctx.Err() == nil {
				r.warnDeaf(err)
			}
			r.unsubscribe()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(resubscribePause):
		}
		if r.subscribe(ctx) != nil {
			continue
		}
		r.logger.Info("Redis is back")
		select {
		case h.recheck <- struct{}{}: // whatever was sent meanwhile is lost
		default:
		}
		if err := r.checkAlone(ctx); errors.Is(err, errAnotherDatabase) {
			r.logger.Error(err.Error())
		}
	}
}

// listen passes messages on until the subscription fails or leaves a ping
// unanswered. go-redis's own check only writes, so it would wait for many
// minutes on a host that has vanished.
func (r *relay) listen(ctx context.Context, h *hub) error {
	inbox := r.inbox
	defer context.AfterFunc(ctx, func() { _ = inbox.Close() })()
	// A read that timed out may have taken half a message, so the ping has its own timer.
	ping := time.AfterFunc(redisTimeout, func() { _ = inbox.Ping(ctx) }) // a failure shows in the read
	defer ping.Stop()
	for {
		received, err := inbox.ReceiveTimeout(ctx, 2*redisTimeout)
		if err != nil {
			return err
		}
		ping.Reset(redisTimeout)
		if message, ok := received.(*redis.Message); ok {
			h.receive([]byte(message.Payload))
		}
	}
}

var errAnotherDatabase = errors.New("nodes of another database are using this Redis, and could not share sessions with this one; " +
	"give every node the same --database postgres://… URL, or give this node a Redis of its own")

// checkAlone looks for the inboxes of another database's nodes.
func (r *relay) checkAlone(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*redisTimeout)
	defer cancel()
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
