package gateway

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"regexp"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/api/upload"
	"github.com/turnway/turnway/internal/base/fault"
)

const (
	// webhookBytes is above the 3 MB that Meta sends at most.
	webhookBytes = 4 << 20
	// maxBodyBytes applies where limits.requestBytes is lifted.
	maxBodyBytes = 512 << 20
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

// readBody returns a request's body, which takes room in hold if it is large. If it
// fails, it has answered the request.
func (g *Gateway) readBody(ctx *fasthttp.RequestCtx, hold *limit.Hold) (body []byte, ok bool) {
	stream := ctx.RequestBodyStream()
	if stream == nil {
		return nil, true
	}
	header := &ctx.Request.Header
	allowed := min(cmp.Or(fileBytes(header), g.settings.Limits.RequestBytes, maxBodyBytes), maxBodyBytes)
	if header.ContentLength() > allowed {
		g.refuseBody(ctx, g.errBodyTooLarge())
		return nil, false
	}

	expected := header.ContentLength()
	if chunked := expected < 0; chunked {
		expected = allowed
	}
	// Room is taken only for a body that has begun to arrive, and turns out to be large.
	body, err := io.ReadAll(io.LimitReader(stream, limit.SmallBytes))
	if err == nil && len(body) == limit.SmallBytes {
		if err := hold.Await(context.Background(), expected); err != nil {
			g.telemetry.Refused(err)
			g.refuseBody(ctx, err)
			return nil, false
		}
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), io.LimitReader(stream, int64(expected+1-len(body)))))
	}

	switch {
	case len(body) > allowed:
		g.refuseBody(ctx, g.errBodyTooLarge())
	case err != nil || len(body) < header.ContentLength():
		g.refuseUnread(ctx, err)
		ctx.SetConnectionClose()
	default:
		return body, true
	}
	return nil, false
}

func (g *Gateway) errBodyTooLarge() error {
	return fault.New(fault.TooLarge, "the request's body is over the limit: %d bytes of JSON (limits.requestBytes), "+
		"%d for a visitor's file, %d for a knowledge upload",
		cmp.Or(g.settings.Limits.RequestBytes, maxBodyBytes), upload.MaxFileBytes, rest.MaxUploadBytes)
}

// refuseBody answers before the body has been read. It then reads on for a
// moment, since closing on unread bytes resets the connection and loses the answer.
func (g *Gateway) refuseBody(ctx *fasthttp.RequestCtx, refusal error) {
	g.refuseForRoute(ctx, refusal)
	ctx.SetConnectionClose()
	conn := ctx.Conn()
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(drainTimeout)) // fails only if the write will
	if _, err := ctx.Response.WriteTo(conn); err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
