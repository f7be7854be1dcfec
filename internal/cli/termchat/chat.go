// Package termchat is the terminal client of /interact and /watch.
//
// Nothing that the server sends reaches the terminal with a control character in it.
package termchat

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/turnway/turnway/gateway/channel"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/uiengine"
)

// ErrInterrupted means that Ctrl-C ended the chat during a turn.
var ErrInterrupted = errors.New("interrupted")

// Options say whom to talk to, and through what.
type Options struct {
	URL     string
	Agent   string
	Key     string // without one, the chat is a visitor's
	Session string // continues a session; by default a new one starts
	Origin  string // the channel to act as
	JSON    bool   // print the frames as they come, one a line
	// ImagesAsLinks shows SMS as a channel with that setting sends it.
	ImagesAsLinks bool
	// Message is sent alone. Without one, each line of In is a message.
	Message string

	In         io.Reader
	Out        io.Writer // for replies
	Notes      io.Writer // for the client's own remarks
	Interrupts chan os.Signal
}

type chat struct {
	Options
	server  *server
	console *console

	// What the last reply offers.
	buttons []uiengine.Button
	form    *uiengine.Message
	sent    channel.Reply

	shown         map[string]bool // by turn id
	printedErrors int             // how many errors were printed from /interact and have yet to come from /watch
	seq           int64           // the session's last event when the last turn succeeded
	watched       chan frame      // from /watch, once it has been started
}

// Run chats until the input ends, or for one turn if there is a Message.
func Run(ctx context.Context, o Options) error {
	server, err := newServer(o.URL, o.Key)
	if err != nil {
		return err
	}
	resumed := o.Session != ""
	if !resumed {
		o.Session = "cli-" + strings.ToLower(rand.Text())
	}

	console, err := openConsole(o)
	if err != nil {
		return err
	}
	defer console.close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	c := &chat{Options: o, server: server, console: console, shown: map[string]bool{}}
	if o.Message != "" {
		return c.turn(ctx, c.requestFor(o.Message))
	}
	if console.interactive() {
		console.note("Chatting with %s. Ctrl-C stops a reply and Ctrl-D leaves. To come back: --session %s",
			o.Agent, o.Session)
		opening := request{Prompt: "start"}
		if resumed {
			opening = request{showHistory: true}
		}
		if err := c.turn(ctx, opening); err != nil {
			return err
		}
	}
	if err := c.converse(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (c *chat) converse(ctx context.Context) error {
	for {
		form := c.form
		next, err := c.nextRequest(ctx)
		if err != nil {
			return err
		}
		err = c.turn(ctx, next)
		if err == nil {
			continue
		}
		if !c.console.interactive() || endsChat(err) {
			return err
		}

		c.console.note("error: %v", err)
		if fault.Is(err, fault.ModelError) || fault.Is(err, fault.Timeout) {
			c.printedErrors++
		} else if next.Form != nil {
			c.form = form
		}
	}
}

// endsChat reports whether there is no point in another turn after err.
func endsChat(err error) bool {
	return errors.Is(err, ErrInterrupted) || fault.Is(err, fault.Unauthorized) || fault.Is(err, fault.NotFound)
}

// nextRequest asks for the open form's fields, or else for a message.
func (c *chat) nextRequest(ctx context.Context) (request, error) {
	for {
		if form := c.form; form != nil && !c.JSON {
			c.form = nil
			if filled, err := c.fillForm(ctx, form); !errors.Is(err, errSkipped) {
				return filled, err
			}
		}

		line, err := c.ask(ctx, "> ", false)
		if err != nil {
			return request{}, err
		}
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}

		button, chosen := c.buttonNumbered(line)
		if !chosen {
			return c.requestFor(line), nil
		}
		payload := button.Request.Payload
		if payload.URL == "" {
			return request{Prompt: payload.Message, Literal: true}, nil
		}
		c.console.note("Open %s", payload.URL)
	}
}

// buttonNumbered returns the button of the last reply whose number line is.
func (c *chat) buttonNumbered(line string) (uiengine.Button, bool) {
	for i, button := range c.buttons {
		if line == strconv.Itoa(i+1) {
			return button, true
		}
	}
	return uiengine.Button{}, false
}

// ask waits for a line, and meanwhile shows the replies that come later than
// their turn. Ctrl-C at the prompt is the end of the input.
func (c *chat) ask(ctx context.Context, prompt string, secret bool) (string, error) {
	if c.watched == nil && c.console.interactive() {
		c.watched = make(chan frame)
		session := subscription{Type: "subscribe", AgentID: c.Agent, SessionID: c.Session, After: c.seq}
		go c.server.watch(ctx, session, c.watched)
	}

	answer := c.console.readLine(prompt, secret)
	for {
		select {
		case typed := <-answer:
			return typed.text, typed.err
		case f := <-c.watched:
			c.showWatched(f)
		case <-c.Interrupts:
			return "", io.EOF
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// showWatched shows a frame of /watch, unless its turn has been shown already.
func (c *chat) showWatched(f frame) {
	data := f.Event.Data
	switch {
	case c.JSON:
		c.console.printFrame(f.raw)
	case f.Error != nil:
		c.console.note("Later replies will not be shown: %s", f.Error.Message)
	case f.Event.Type == "error" && c.printedErrors > 0:
		c.printedErrors--
	case f.Event.Type == "error":
		c.console.note("error: %s", data.Message)
	case data.Turn != nil && !c.shown[data.TurnID]:
		if f.Event.Type == "human_message" {
			c.console.note("A person writes:")
		}
		c.console.draw(data.Turn.Messages)
		c.finishReply(data.TurnID, data.Turn.Messages)
		if c.form != nil {
			c.console.note("Press Enter to fill this in.")
		}
	}
}

// finishReply ends the drawing of a reply, and makes its buttons and form the open ones.
func (c *chat) finishReply(turnID string, messages []uiengine.Message) {
	c.console.finishReply()
	if len(messages) == 0 {
		return
	}
	if turnID != "" {
		c.shown[turnID] = true
	}

	reply := c.console.layOutReply(messages, asMarkdown)
	c.buttons = reply.buttons
	c.sent = reply.sent
	c.form = nil
	for i, message := range messages {
		if c.form == nil && unansweredFields(message) != nil {
			c.form = &messages[i]
		}
	}
}
