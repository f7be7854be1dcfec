package stream

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// CheckRedis tries every command that a node sends to the Redis of Options.Redis,
// unheard by any node. foreign reports nodes of a database other than that with this id.
func CheckRedis(ctx context.Context, url, databaseID string) (foreign bool, err error) {
	client, err := newRedisClient(url)
	if err != nil {
		return false, err
	}
	r := &relay{client: client, prefix: channelPrefix + "{" + databaseID + "}:"}
	defer func() { _ = r.close() }() // the verdict stands
	r.inbox = client.Subscribe(ctx)
	if err = r.inbox.Subscribe(ctx, r.prefix+"check"); err == nil {
		_, err = r.inbox.ReceiveTimeout(ctx, redisTimeout)
	}
	if errors.Is(err, redis.Nil) {
		return false, errors.New("the Sentinels watch no primary with this master_name")
	} else if err != nil {
		return false, err
	}
	if err := errors.Join(client.Ping(ctx).Err(), client.Publish(ctx, r.prefix+"check", "").Err()); err != nil {
		return false, err
	}
	if err = r.checkAlone(ctx); errors.Is(err, errAnotherDatabase) {
		return true, nil
	}
	return false, err
}
