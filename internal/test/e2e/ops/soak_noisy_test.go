//go:build unix

package ops

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// noisyAddress is the noisy visitor's. Every other client comes from loopback.
const noisyAddress = "203.0.113.1"

// A noisyVisitor is one anonymous visitor who takes all that the limits allow. Any of
// their requests may be refused, and the other clients must still be served.
type noisyVisitor struct {
	*clientPool
	// scale divides the number of connections in each misdeed.
	scale int
	// linger is how long connections that are never read stay open.
	linger time.Duration
}

var (
	largePrompt = "hello " + strings.Repeat("word ", 200_000)
	largeFile   = strings.Repeat("a", 5<<20)
)

// Each misdeed gets a name for its conversations, and returns the connections that it leaves open.
var misdeeds = []struct {
	name string
	play func(v *noisyVisitor, ctx context.Context, convo string) []*client
}{
	{"never reads history", (*noisyVisitor).neverReadHistory},
	{"never reads events", (*noisyVisitor).neverReadEvents},
	{"never reads live events", (*noisyVisitor).neverReadLiveEvents},
	{"sends large messages", (*noisyVisitor).sendLargeMessages},
	{"never ends large messages", (*noisyVisitor).neverEndMessages},
	{"uploads, and never reads downloads", (*noisyVisitor).uploadAndDownload},
	{"abandons turns", (*noisyVisitor).abandonTurns},
}

// run plays every misdeed in turn, until duration has passed. It returns the number of rounds.
func (v *noisyVisitor) run(duration time.Duration) (rounds int) {
	for began := time.Now(); rounds == 0 || time.Since(began) < duration; rounds++ {
		for i, misdeed := range misdeeds {
			ctx, cancel := context.WithTimeout(v.t.Context(), testenv.Timeout+v.linger)
			open := misdeed.play(v, ctx, fmt.Sprintf("noisy-conversation-%d-%d", rounds, i))
			time.Sleep(v.linger)
			for _, s := range open {
				_ = s.reset()
			}
			cancel()
		}
	}
	return rounds
}

// each opens connections, fifty at a time.
func (v *noisyVisitor) each(count int, open func(i int) *client) []*client {
	opened := make([]*client, max(1, count/v.scale))
	var opening sync.WaitGroup
	const parallel = 50
	for first := range parallel {
		opening.Go(func() {
			for i := first; i < len(opened); i += parallel {
				opened[i] = open(i)
			}
		})
	}
	opening.Wait()
	return opened
}

func (v *noisyVisitor) dial(ctx context.Context, path string, request object) *client {
	return v.dialWith(ctx, path, http.Header{"X-Forwarded-For": {noisyAddress}}, request)
}

func (v *noisyVisitor) chat(ctx context.Context, convo, prompt string) {
	_ = v.dial(ctx, "/interact", ask("shop", convo, prompt)).until("metadata").closeNormally()
}

func (v *noisyVisitor) fillChat(ctx context.Context, convo string) {
	for range max(1, 6/v.scale) {
		v.chat(ctx, convo, largePrompt)
	}
}

func (v *noisyVisitor) neverReadHistory(ctx context.Context, convo string) []*client {
	v.fillChat(ctx, convo)
	return v.each(300, func(int) *client { return v.dial(ctx, "/interact", ask("shop", convo, "")) })
}

func (v *noisyVisitor) neverReadEvents(ctx context.Context, convo string) []*client {
	v.fillChat(ctx, convo)
	subscribe := object{"type": "subscribe", "agentId": "shop", "sessionId": convo, "after": 0}
	return v.each(900, func(int) *client { return v.dial(ctx, "/watch", subscribe) })
}

func (v *noisyVisitor) neverReadLiveEvents(ctx context.Context, convo string) []*client {
	v.chat(ctx, convo, "hello")
	subscribe := object{"type": "subscribe", "agentId": "shop", "sessionId": convo}
	watchers := v.each(900, func(int) *client { return v.dial(ctx, "/watch", subscribe) })
	v.fillChat(ctx, convo)
	return watchers
}

func (v *noisyVisitor) sendLargeMessages(ctx context.Context, convo string) []*client {
	return v.each(150, func(i int) *client {
		return v.dial(ctx, "/interact", ask("shop", fmt.Sprint(convo, "-", i), largePrompt))
	})
}

func (v *noisyVisitor) neverEndMessages(ctx context.Context, _ string) []*client {
	// A masked text frame of 1,000,000 bytes, whose mask is zero.
	const frameHeader = "\x81\xff\x00\x00\x00\x00\x00\x0f\x42\x40\x00\x00\x00\x00"
	unfinished := []byte(frameHeader + largePrompt[:900_000])
	return v.each(600, func(int) *client {
		s := v.dial(ctx, "/watch", object{"type": "ping"})
		if s.err == nil {
			_ = s.tcp.SetWriteDeadline(time.Now().Add(100 * time.Millisecond))
			_, _ = s.tcp.Write(unfinished)
		}
		return s
	})
}

func (v *noisyVisitor) uploadAndDownload(ctx context.Context, convo string) []*client {
	path := "/uploads/none/a.txt"
	for i := range max(1, 40/v.scale) {
		chat := fmt.Sprint(convo, "-", i/5)
		if i%5 == 0 {
			v.chat(ctx, chat, "hello")
		}
		header := http.Header{"X-Forwarded-For": {noisyAddress}, "Turnway-Convo-Id": {chat}}
		response, _ := gt.Fetch(http.MethodPost, v.node.URL+"/uploads?agentId=shop&name=a.txt", header, largeFile)
		if response.Status == http.StatusCreated {
			path = strings.TrimPrefix(response.Body.Text("url"), v.node.URL)
		}
	}
	return v.each(300, func(int) *client {
		return v.send("GET " + path + " HTTP/1.1\r\nHost: turnway\r\nX-Forwarded-For: " + noisyAddress + "\r\n\r\n")
	})
}

func (v *noisyVisitor) abandonTurns(ctx context.Context, convo string) []*client {
	return v.each(150, func(i int) *client {
		s := v.dial(ctx, "/interact", ask("shop", fmt.Sprint(convo, "-", i), "slow one")).until("sync_chat_history")
		_ = s.reset()
		return s
	})
}
