package stream

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const resubscribeDelay = 250 * time.Millisecond

var errNoPrimary = errors.New("the Sentinels watch no primary with this master_name")

// subscribeToNews subscribes to this node's two inboxes.
func (r *relay) subscribeToNews(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*redisTimeout)
	defer cancel()
	return r.subscribe(ctx, r.prefix+everyNode, r.prefix+r.node)
}

// subscribe waits for Redis to confirm. After an error there is no subscription.
func (r *relay) subscribe(ctx context.Context, channels ...string) error {
	r.subscription = r.client.Subscribe(ctx)
	err := r.subscription.Subscribe(ctx, channels...)
	if err == nil {
		_, err = r.subscription.ReceiveTimeout(ctx, redisTimeout)
	}
	if err == nil {
		return nil
	}

	r.unsubscribe()
	if errors.Is(err, redis.Nil) {
		return errNoPrimary
	}
	return err
}

func (r *relay) unsubscribe() {
	if r.subscription != nil {
		_ = r.subscription.Close() // it may be closed or broken already
		r.subscription = nil
	}
}

func (r *relay) warnUnreachable(err error) {
	r.logger.Warn("Redis is unreachable; until it answers, news from other nodes comes late and without live frames",
		"error", err)
}

// runReceiver gives the hub every message, and subscribes again after each outage, until ctx ends.
func (r *relay) runReceiver(ctx context.Context, h *hub) {
	for {
		if r.subscription != nil {
			err := r.listen(ctx, h)
			if ctx.Err() == nil {
				r.warnUnreachable(err)
			}
			r.unsubscribe()
		}

		select {
		case <-ctx.Done():
			return
		case <-time.After(resubscribeDelay):
		}
		r.resubscribe(ctx, h)
	}
}

// resubscribe makes one attempt to end an outage.
func (r *relay) resubscribe(ctx context.Context, h *hub) {
	if r.subscribeToNews(ctx) != nil {
		// A replica may have taken over. A failed subscription does not make go-redis look.
		if cluster, ok := r.client.(*redis.ClusterClient); ok {
			cluster.ReloadState(ctx)
		}
		return
	}
	r.logger.Info("Redis is back")

	select {
	case h.pollNow <- struct{}{}: // whatever was sent meanwhile is lost
	default:
	}
	err := r.checkOneDatabase(ctx)
	if errors.Is(err, errAnotherDatabase) {
		r.logger.Error(err.Error())
	}
}

// listen passes messages on until the subscription fails or leaves a ping
// unanswered. go-redis's own check only writes, so it would wait for many
// minutes on a host that has vanished.
func (r *relay) listen(ctx context.Context, h *hub) error {
	subscription := r.subscription
	stop := context.AfterFunc(ctx, func() { _ = subscription.Close() })
	defer stop()

	// A read that timed out may have taken half a message, so the ping has its own timer.
	ping := time.AfterFunc(redisTimeout, func() {
		_ = subscription.Ping(ctx) // a failure shows in the read
	})
	defer ping.Stop()

	for {
		received, err := subscription.ReceiveTimeout(ctx, 2*redisTimeout)
		if err != nil {
			return err
		}
		ping.Reset(redisTimeout)
		if message, ok := received.(*redis.Message); ok {
			h.receive([]byte(message.Payload))
		}
	}
}
