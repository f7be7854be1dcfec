package stream

import (
	"context"
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

// CheckRedis tries every command that a node sends to the Redis of Options.Redis,
// unheard by any node. foreign reports nodes of a database other than that with this id.
func CheckRedis(ctx context.Context, url, databaseID string) (foreign bool, err error) {
	client, err := newRedisClient(url)
	if err != nil {
		return false, err
	}
	r := &relay{client: client, prefix: inboxPrefix(databaseID)}
	defer func() { _ = r.close() }() // a failure to close changes no result

	channel := r.prefix + "check"
	if err := r.subscribe(ctx, channel); err != nil {
		return false, err
	}
	pingErr := client.Ping(ctx).Err()
	publishErr := client.Publish(ctx, channel, "").Err()
	if err := errors.Join(pingErr, publishErr); err != nil {
		return false, err
	}

	err = r.checkOneDatabase(ctx)
	if errors.Is(err, errAnotherDatabase) {
		return true, nil
	}
	return false, err
}

var errAnotherDatabase = errors.New(
	"nodes of another database are using this Redis, and could not share sessions with this one; " +
		"give every node the same --database postgres://… URL, or give this node a Redis of its own")

// checkOneDatabase fails with errAnotherDatabase if Redis has the inbox of another database's nodes.
func (r *relay) checkOneDatabase(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*redisTimeout)
	defer cancel()

	cluster, ok := r.client.(*redis.ClusterClient)
	if !ok {
		return r.checkInboxes(ctx, r.client)
	}
	return cluster.ForEachShard(ctx, func(ctx context.Context, shard *redis.Client) error {
		return r.checkInboxes(ctx, shard)
	})
}

func (r *relay) checkInboxes(ctx context.Context, server redis.Cmdable) error {
	channels, err := server.PubSubChannels(ctx, channelPrefix+"*:"+everyNode).Result()
	for _, channel := range channels {
		if !strings.HasPrefix(channel, r.prefix) {
			return errAnotherDatabase
		}
	}
	return err
}
