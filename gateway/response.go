package gateway

import (
	"bytes"
	"context"

	"github.com/valyala/fasthttp"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
)

// respond runs handle, and counts a large response as unsent until it has been written.
func (g *Gateway) respond(ctx *fasthttp.RequestCtx, identify func() limit.Client, handle func()) {
	handle()
	size := len(ctx.Response.Body())
	if size <= limit.SmallBytes {
		return
	}

	conn := ctx.Conn()
	hold := g.unsent.NewHold(identify, func() { socket.Reset(conn) })
	if ctx.IsGet() && hold.Reserve(size) != nil {
		// A GET can be answered again, so it holds no memory while it waits for room.
		ctx.Response.Reset()
		if err := hold.Await(context.Background(), size); err != nil {
			g.telemetry.Refused(err)
			g.refuse(ctx, err)
			return
		}
		if panicked := fault.CatchPanic(handle); panicked != nil {
			g.refuse(ctx, panicked)
		}
	}

	body := ctx.Response.SwapBody(nil)
	hold.Force(len(body))
	ctx.SetBodyStream(heldBody{content: bytes.NewReader(body), hold: hold}, len(body))
}

// A heldBody is a response's body that gives its room back when fasthttp has finished with it.
type heldBody struct {
	content *bytes.Reader
	hold    *limit.Hold
}

func (b heldBody) Read(p []byte) (int, error) {
	b.hold.Progress()
	return b.content.Read(p)
}

func (b heldBody) Close() error {
	b.hold.Release()
	return nil
}
