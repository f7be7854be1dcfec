package gateway

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/rest"
	"github.com/turnway/turnway/internal/upload"
)

const (
	// webhookBytes is above the 3 MB that Meta sends at most.
	webhookBytes = 4 << 20
	// drainPatience is how long a client may go on sending a body that was refused.
	drainPatience = 2 * time.Second
)

// fileBytes bounds the body of a route that takes a file or a webhook. It is 0
// for any other, which takes JSON within the limits.
func fileBytes(header *fasthttp.RequestHeader) int {
	target, _, _ := bytes.Cut(header.RequestURI(), []byte("?"))
	switch path := string(target); {
	case path == upload.Path:
		return upload.MaxFileBytes
	case strings.HasPrefix(path, "/channels/"):
		return webhookBytes
	case strings.HasPrefix(path, rest.Prefix) && strings.Contains(path, "/knowledge") && len(header.Peek("Authorization")) > 0:
		return rest.MaxUploadBytes
	}
	return 0
}

func (g *Gateway) bodyBytes(header *fasthttp.RequestHeader) int {
	return cmp.Or(fileBytes(header), g.settings.Limits.RequestBytes, math.MaxInt)
}

// refuseBody answers before the body has been read. It then reads on for a
// moment, since closing on unread bytes resets the connection and loses the answer.
func (g *Gateway) refuseBody(ctx *fasthttp.RequestCtx) {
	g.refuse(ctx, fault.New(fault.TooLarge, "the request's body is over the limit: %d bytes of JSON (limits.requestBytes), "+
		"%d for a visitor's file, %d for a knowledge upload", g.settings.Limits.RequestBytes, upload.MaxFileBytes, rest.MaxUploadBytes))
	ctx.SetConnectionClose()
	conn := ctx.Conn()
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(drainPatience)) // fails only if the write will
	if _, err := ctx.Response.WriteTo(conn); err == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}
