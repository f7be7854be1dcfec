//go:build unix

package ops

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/base/jsonx"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// maxSilent bounds the connections that are held open and never read.
const maxSilent = 300

// A clientPool is the soak's clients. Unlike gatewaytest's, they own their TCP
// connections, and keep nothing once a round is over.
type clientPool struct {
	t    *testing.T
	node *gt.Node

	mu     sync.Mutex
	silent []*client
}

// Each client plays one round, in a new session.
var clients = map[string]func(ctx context.Context, c *clientPool, session string) error{
	"chats": func(ctx context.Context, c *clientPool, session string) error {
		if err := c.dial(ctx, "/interact", ana, ask("shop", session, "hello")).until("metadata").closeNormally(); err != nil {
			return err
		}
		return c.dial(ctx, "/interact", ana, ask("shop", session, "lookup it")).until("metadata").closeNormally()
	},
	"visits": func(ctx context.Context, c *clientPool, session string) error {
		return c.dial(ctx, "/interact", "", ask("shop", session, "hello")).until("metadata").closeNormally()
	},
	"reviews": func(ctx context.Context, c *clientPool, session string) error {
		if err := c.dial(ctx, "/interact", ana, ask("shop", session, "refund it")).until("metadata").closeNormally(); err != nil {
			return err
		}
		w := c.watch(ctx, session).until("review_request")
		w.call("POST /shop/sessions/" + session + "/toolCalls/" + w.last.Text("event.data.callId") + "/confirm")
		return w.until("tool_result").until("agent_message").call("DELETE /shop/sessions/" + session).closeNormally()
	},
	"cancels": func(ctx context.Context, c *clientPool, session string) error {
		return c.dial(ctx, "/interact", ana, ask("shop", session, "hang on")).
			until("chunk").
			call("POST /shop/sessions/" + session + "/cancel").
			closeNormally()
	},
	"meets-a-failing-model": func(ctx context.Context, c *clientPool, session string) error {
		return c.dial(ctx, "/interact", ana, ask("shop", session, "fail now")).until("error").closeNormally()
	},
	"reads-slowly": func(ctx context.Context, c *clientPool, session string) error {
		s := c.dial(ctx, "/interact", ana, ask("shop", session, "long one"))
		s.pause = 50 * time.Millisecond
		return s.until("metadata").closeNormally()
	},
	"vanishes-in-a-reply": func(ctx context.Context, c *clientPool, session string) error {
		return c.dial(ctx, "/interact", ana, ask("shop", session, "hello")).until("chunk").reset()
	},
	"vanishes-from-a-feed": func(ctx context.Context, c *clientPool, _ string) error {
		return c.watch(ctx, "").until("subscribed").reset()
	},
	"vanishes-from-a-stream": func(ctx context.Context, c *clientPool, session string) error {
		if err := c.dial(ctx, "/interact", ana, ask("shop", session, "hello")).until("chunk").closeNormally(); err != nil {
			return err
		}
		s := c.send("GET " + rest.Prefix + "/shop/sessions/" + session + "/events HTTP/1.1\r\n" +
			"Host: turnway\r\n" +
			"Accept: text/event-stream\r\n" +
			"Authorization: Bearer " + ana + "\r\n\r\n")
		if s.err == nil {
			_, s.err = s.tcp.Read(make([]byte, 1))
		}
		return s.reset()
	},
	"stops-reading": func(ctx context.Context, c *clientPool, _ string) error {
		return c.watch(ctx, "").until("subscribed").fallSilent()
	},
	"stops-writing": func(_ context.Context, c *clientPool, _ string) error {
		return c.send("POST " + rest.Prefix + "/shop/sessions HTTP/1.1\r\nHost: turnway\r\nContent-Length: 5000\r\n\r\n{").fallSilent()
	},
}

// A client is one connection. After an error, its steps do nothing.
type client struct {
	*clientPool
	ctx   context.Context
	tcp   *net.TCPConn
	ws    *websocket.Conn
	pause time.Duration
	last  gt.JSON
	err   error
}

func (c *clientPool) send(bytes string) *client {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.node.URL, "http://"))
	if err != nil {
		return &client{clientPool: c, err: err}
	}
	_, err = conn.Write([]byte(bytes))
	return &client{clientPool: c, tcp: conn.(*net.TCPConn), err: err}
}

func (c *clientPool) dial(ctx context.Context, path, key string, request object) *client {
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return c.dialWith(ctx, path, header, request)
}

func (c *clientPool) dialWith(ctx context.Context, path string, header http.Header, request object) *client {
	s := c.send("")
	s.ctx = ctx
	if s.err != nil {
		return s
	}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return s.tcp, nil }}
	options := &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}, HTTPHeader: header}
	s.ws, _, s.err = websocket.Dial(ctx, c.node.URL+path, options) //nolint:bodyclose // Dial owns the body
	if s.err == nil {
		s.ws.SetReadLimit(-1)
		s.err = s.ws.Write(ctx, websocket.MessageText, jsonx.Must(request))
	}
	return s
}

func (c *clientPool) watch(ctx context.Context, session string) *client {
	return c.dial(ctx, "/watch", ana, object{"type": "subscribe", "agentId": "shop", "sessionId": session, "after": 0})
}

// until reads up to a frame, or an event, of a type.
func (s *client) until(name string) *client {
	for s.err == nil {
		time.Sleep(s.pause)
		_, frame, err := s.ws.Read(s.ctx)
		if err != nil {
			s.err = fmt.Errorf("no %s came after %.200s: %w", name, s.last, err)
			break
		}
		s.last = gt.JSON(frame)
		if s.last.Type() == name || s.last.Text("event.type") == name {
			break
		}
	}
	return s
}

func (s *client) call(route string) *client {
	if s.err == nil {
		var response gt.Response
		response, s.err = s.node.TryAPI(s.t, ana, route, nil)
		if response.Status >= 300 {
			s.err = fmt.Errorf("%s: %s", route, response.Body)
		}
	}
	return s
}

// closeNormally closes as a well-behaved client does.
func (s *client) closeNormally() error {
	if s.ws != nil {
		_ = s.ws.Close(websocket.StatusNormalClosure, "") // the server may have been first
	}
	return s.reset()
}

// reset drops the connection with a TCP reset.
func (s *client) reset() error {
	if s.tcp != nil {
		_ = s.tcp.SetLinger(0)
		_ = s.tcp.Close()
	}
	return s.err
}

// fallSilent keeps the connection open and does nothing more with it.
func (s *client) fallSilent() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.reset()
	}
	s.silent = append(s.silent, s)
	if len(s.silent) > maxSilent {
		_ = s.silent[0].reset()
		s.silent = s.silent[1:]
	}
	return nil
}

func (c *clientPool) dropSilent() {
	for _, s := range c.silent {
		_ = s.reset()
	}
	c.silent = nil
}
