package stream_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/turnway/turnway/stream"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "stream")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	sessions, err := stream.Open(ctx, stream.Options{Database: filepath.Join(folder, "log.db")})
	if err != nil {
		log.Fatal(err)
	}
	defer sessions.Close()

	key := stream.Key{Account: "acme", Agent: "support", Session: "s1"}
	follower := sessions.Follow(key, func() { /* signal the goroutine that calls Next */ })
	defer follower.Close()

	head, _, err := sessions.Append(stream.Head{Key: key}, stream.Commit{Events: []stream.Draft{{Type: "note", Data: []byte("hello")}}})
	if err != nil {
		log.Fatal(err)
	}
	follower.Start(head, 0)
	events, _, err := follower.Next(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(events[0].Seq, string(events[0].Data))
	// Output: 1 hello
}
