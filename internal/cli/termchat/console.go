package termchat

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/uiengine"
)

// A console redraws a reply in place on a terminal. To a pipe it prints each
// reply once, when it is whole, and keeps its own remarks apart.
type console struct {
	out    io.Writer
	notes  io.Writer
	size   func() (width, height int) // nil for a pipe
	styled bool
	target *render.Target // nil unless replies are shown as a channel gets them

	input   *bufio.Reader
	editor  *term.Terminal // in place of input, when a person types
	restore func()         // takes the terminal out of raw mode

	messages []uiengine.Message // the reply being drawn
	drawn    []string           // its lines on the screen
}

// An inputLine is a line that was read, or the reason why there is none.
type inputLine struct {
	text string
	err  error
}

func openConsole(o Options) (*console, error) {
	c := &console{
		out:     o.Out,
		notes:   o.Notes,
		target:  o.target(),
		input:   bufio.NewReader(o.In),
		restore: func() {},
	}

	screen, isScreen := terminal(o.Out)
	if !isScreen || os.Getenv("TERM") == "dumb" {
		return c, nil
	}
	c.styled = os.Getenv("NO_COLOR") == ""
	c.size = func() (int, int) {
		if width, height, err := term.GetSize(screen); err == nil && width > 0 && height > 0 {
			return width, height
		}
		return 80, 24
	}

	keyboard, isKeyboard := terminal(o.In)
	if !isKeyboard || o.Message != "" {
		return c, nil
	}
	before, err := term.MakeRaw(keyboard)
	if err != nil {
		return nil, fmt.Errorf("set up the terminal: %w", err)
	}
	c.restore = func() { _ = term.Restore(keyboard, before) }
	c.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{interceptCtrlC(o.In, o.Interrupts), o.Out}, "")
	c.out = c.editor
	c.notes = c.editor
	return c, nil
}

func (c *console) interactive() bool { return c.editor != nil }

func (c *console) close() {
	c.restore()
	if c.interactive() {
		c.editor.SetPrompt("")
		fmt.Fprintln(c.out)
	}
}

// readLine shows the prompt only to a person.
func (c *console) readLine(prompt string, secret bool) <-chan inputLine {
	answer := make(chan inputLine, 1)
	if c.interactive() {
		_ = c.editor.SetSize(c.size())
		prompt = strings.Join(strings.Fields(printable(prompt)), " ") + " "
		c.editor.SetPrompt(prompt)
	}

	go func() {
		var line inputLine
		switch {
		case !c.interactive():
			line.text, line.err = c.input.ReadString('\n')
			if line.text != "" && errors.Is(line.err, io.EOF) {
				line.err = nil
			}
			line.text = strings.TrimPrefix(strings.TrimRight(line.text, "\r\n"), "\ufeff")
		case secret:
			line.text, line.err = c.editor.ReadPassword(prompt)
		default:
			line.text, line.err = c.editor.ReadLine()
		}
		answer <- line
	}()
	return answer
}

// draw overwrites the reply being drawn.
func (c *console) draw(messages []uiengine.Message) {
	c.messages = messages
	c.repaint()
}

// status shows a remark under the reply until that next changes.
func (c *console) status(format string, args ...any) {
	if c.size == nil {
		c.note(format, args...)
		return
	}
	c.repaint(fmt.Sprintf(format, args...))
}

// repaint rewrites the screen from the first line that has changed.
func (c *console) repaint(remarks ...string) {
	if c.size == nil {
		return
	}
	width, height := c.size()
	reply := c.layOutReply(c.messages, asPlainText)
	for _, remark := range remarks {
		reply.add("", dim, remark)
	}
	lines := reply.lines(width, c.styled)

	unchanged := 0
	for unchanged < min(len(lines), len(c.drawn)) && lines[unchanged] == c.drawn[unchanged] {
		unchanged++
	}

	var screen strings.Builder
	if up := len(c.drawn) - unchanged; up > 0 {
		// Move up and erase. What has scrolled off the screen stays, and the new text follows it.
		fmt.Fprintf(&screen, "\x1b[%dA\r\x1b[J", min(up, max(1, height-1)))
	}
	for _, line := range lines[unchanged:] {
		screen.WriteString(line + "\n")
	}
	c.drawn = lines
	fmt.Fprint(c.out, screen.String())
}

// finishReply leaves the reply on the screen, and makes room for the next.
func (c *console) finishReply() {
	c.repaint()
	if c.size == nil {
		fmt.Fprint(c.out, c.layOutReply(c.messages, asMarkdown).text())
	} else if c.interactive() && len(c.drawn) > 0 {
		fmt.Fprintln(c.out)
	}
	c.messages = nil
	c.drawn = nil
}

// echo shows an earlier message of the user's, which must be printable.
func (c *console) echo(text string) { fmt.Fprint(c.out, "> "+text) }

func (c *console) note(format string, args ...any) {
	text := printable(fmt.Sprintf(format, args...))
	if c.styled && c.interactive() {
		text = dim + text + reset
	}
	fmt.Fprintln(c.notes, text)
}

// printFrame prints valid JSON on one line, escaping the controls that JSON allows raw.
func (c *console) printFrame(raw []byte) {
	var compact, line bytes.Buffer
	_ = json.Compact(&compact, raw)
	for _, r := range compact.String() {
		if isControl(r) {
			fmt.Fprintf(&line, `\u%04x`, r)
		} else {
			line.WriteRune(r)
		}
	}
	fmt.Fprintln(c.out, line.String())
}
