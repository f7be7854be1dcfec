package gateway

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// webhookBytes is above the 3 MB that Meta sends at most.
	webhookBytes = 4 << 20
	// Bodies over smallBody share bodyRoom while they arrive, since fasthttp
	// allocates what a header announces.
	smallBody = 64 << 10
	bodyRoom  = 512 << 20
	// readTimeout is how long a request may take to arrive.
	readTimeout = time.Minute
	// drainTimeout is how long a client may go on sending a body that was refused.
	drainTimeout = 2 * time.Second
)

var knowledgeRoute = regexp.MustCompile(`^` + rest.Prefix + `/agents/[^/]+/knowledge$`)

// fileBytes bounds the body of a route that takes a file or a webhook. It is 0
// for any other, which takes JSON within the limits.
func fileBytes(header *fasthttp.RequestHeader) int {
	path, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
	switch {
	case string(path) == upload.Path:
		return upload.MaxFileBytes
	case bytes.HasPrefix(path, []byte("/channels/")):
		return webhookBytes
	case knowledgeRoute.Match(path):
		return rest.MaxUploadBytes
	}
	return 0
}

// bodies keeps count of the large request bodies that are arriving.
type bodies struct {
	mu     sync.Mutex
	claims map[*fasthttp.RequestHeader]*claim
	used   int
}

// A claim's size is 0 if there was no room.
type claim struct {
	size int
	// expiry ends the claim of a request that fasthttp drops without a word.
	expiry *time.Timer
}

// allow returns how large the request's body may be. A release must follow.
func (b *bodies) allow(header *fasthttp.RequestHeader, requestBytes int) int {
	size := header.ContentLength()
	chunked := header.ContentLength() == -1
	if size <= 0 && !chunked {
		return smallBody
	}
	limit := min(cmp.Or(fileBytes(header), requestBytes, bodyRoom), bodyRoom)
	if chunked {
		size = limit
	}
	if size <= smallBody || size > limit {
		return limit
	}

	b.release(header)
	b.mu.Lock()
	defer b.mu.Unlock()
	c := &claim{size: size}
	if b.used+size > bodyRoom {
		c.size = 0
		limit = smallBody
	}
	c.expiry = time.AfterFunc(readTimeout, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.claims[header] == c {
			b.drop(header, c)
		}
	})
	b.claims[header] = c
	b.used += c.size
	return limit
}

// release gives back a request's room, and reports whether it had found none.
func (b *bodies) release(header *fasthttp.RequestHeader) (noRoom bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.claims[header]
	if c != nil {
		b.drop(header, c)
	}
	return c != nil && c.size == 0
}

func (b *bodies) drop(header *fasthttp.RequestHeader, c *claim) {
	c.expiry.Stop()
	b.used -= c.size
	delete(b.claims, header)
}

// refuseBody answers before the body has been read. It then reads on for a
// moment, since closing on unread bytes resets the connection and loses the answer.
func (g *Gateway) refuseBody(ctx *fasthttp.RequestCtx, noRoom bool) {
	if noRoom {
		g.refuse(ctx, fault.New(fault.Busy, "the server is receiving as many large requests as it can; try again in a moment").
			With(fault.DetailLimit, "large requests").With(fault.DetailRetryAfter, 1))
	} else {
		g.refuse(ctx, fault.New(fault.TooLarge, "the request's body is over the limit: %d bytes of JSON (limits.requestBytes), "+
			"%d for a visitor's file, %d for a knowledge upload",
			cmp.Or(g.settings.Limits.RequestBytes, bodyRoom), upload.MaxFileBytes, rest.MaxUploadBytes))
	}
	ctx.SetConnectionClose()
	conn := ctx.Conn()
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(drainTimeout)) // fails only if the write will
	if _, err := ctx.Response.WriteTo(conn); err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
