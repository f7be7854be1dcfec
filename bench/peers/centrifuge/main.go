// Command centrifuge is a node on the Centrifuge library, with its Redis broker.
// It keeps no history and tracks no positions, which is its cheapest mode.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"time"

	"github.com/centrifugal/centrifuge"

	"github.com/turnway/turnway/bench/internal/peer"
)

func main() {
	listen := flag.String("listen", "", "address to serve")
	model := flag.String("model", "", "address of the model server")
	redis := flag.String("redis", "", "address of Redis")
	writeDelay := flag.Duration("write-delay", 0, "how long a connection gathers messages before it writes")
	flag.Parse()
	node, err := start(*redis, *writeDelay)
	if err != nil {
		log.Fatal(err)
	}
	mux := peer.Ingress(*model, func(session string, frame []byte) error {
		_, err := node.Publish(session, frame)
		return err
	})
	mux.Handle("/connection/websocket", centrifuge.NewWebsocketHandler(node, centrifuge.WebsocketConfig{
		ReadBufferSize:             512,
		UseWriteBufferPool:         true,
		ProcessCommandsOffReadLoop: true,
		WriteTimeout:               10 * time.Second, // the clients share the server's cores
	}))
	log.Fatal(http.ListenAndServe(*listen, mux))
}

func start(redis string, writeDelay time.Duration) (*centrifuge.Node, error) {
	node, err := centrifuge.New(centrifuge.Config{
		LogLevel:   centrifuge.LogLevelWarn,
		LogHandler: func(e centrifuge.LogEntry) { log.Print(e.Message, e.Fields) },
	})
	if err != nil {
		return nil, err
	}
	shard, err := centrifuge.NewRedisShard(node, centrifuge.RedisShardConfig{Address: redis})
	if err != nil {
		return nil, err
	}
	broker, err := centrifuge.NewRedisBroker(node, centrifuge.RedisBrokerConfig{Shards: []*centrifuge.RedisShard{shard}})
	if err != nil {
		return nil, err
	}
	node.SetBroker(broker)
	node.OnConnecting(func(_ context.Context, e centrifuge.ConnectEvent) (centrifuge.ConnectReply, error) {
		if e.Token != peer.Key {
			return centrifuge.ConnectReply{}, centrifuge.DisconnectInvalidToken
		}
		return centrifuge.ConnectReply{
			Credentials:        &centrifuge.Credentials{UserID: "bench"},
			MaxMessagesInFrame: -1,
			WriteDelay:         writeDelay,
			WriteWithTimer:     writeDelay > 0,
		}, nil
	})
	node.OnConnect(func(c *centrifuge.Client) {
		c.OnSubscribe(func(_ centrifuge.SubscribeEvent, done centrifuge.SubscribeCallback) {
			done(centrifuge.SubscribeReply{}, nil)
		})
	})
	return node, node.Run()
}
