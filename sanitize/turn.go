// Package sanitize turns a model's output, token by token, into a turn that is
// safe to show on a channel at every moment.
//
// Every snapshot of a [Turn] is valid TurnProps JSON that holds only the types
// its channel allows, only URLs that its [Policy] grounds, and no HTML in its
// Markdown. The final turn does not depend on how the output was split, and the
// work is linear in its length. Strings that are not Markdown, such as titles
// and labels, are passed as they are: a client must show them as text.
package sanitize

import (
	"slices"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/richtext"
	"github.com/turnway/turnway/sanitize/internal/markdown"
	"github.com/turnway/turnway/sanitize/internal/replyparse"
)

const defaultFallback = "Sorry, I could not answer that."

// TurnOptions describes one turn of the bot.
type TurnOptions struct {
	ID      string // its messages have the mids ID-0, ID-1 and so on
	ModelID string
	TS      int64 // Unix seconds
	Plain   bool  // the model writes Markdown, not messages
}

// A Turn is a bot's turn in the making: one or more outputs of a model, and
// fixed texts. It is not safe for concurrent use.
type Turn struct {
	b       builder
	modelID string
	ended   bool
	runes   runeJoiner

	reader *replyparse.Reader // of the current output, if it has begun
	// isMarkdown means that the current output comes from WriteMarkdown, and needs no reader.
	isMarkdown bool

	// In plain mode, one filter reads every output, as they form one text.
	filter    *markdown.Filter
	plain     replyparse.Plain
	separator string // goes before the next text
}

// NewTurn starts a turn.
func NewTurn(p Policy, o TurnOptions) *Turn {
	t := &Turn{}
	t.b.Policy = p
	t.b.list = messageList{id: validUTF8(o.ID), ts: o.TS}
	t.SetModelID(o.ModelID)
	if o.Plain {
		t.filter = markdown.New(textJudge{checker: &t.b.checker, at: messagePath(proseIndex)})
	}
	return t
}

// SetModelID names the model in later snapshots.
func (t *Turn) SetModelID(id string) { t.modelID = validUTF8(id) }

// Write adds a token, which may end inside a character, and reports whether the
// snapshot has changed. After Finish or Abort it does nothing.
func (t *Turn) Write(token string) (changed bool) {
	return t.write(token, false)
}

func (t *Turn) write(token string, isMarkdown bool) (changed bool) {
	if t.ended {
		return false
	}
	before, closer := t.shown()
	size := len(before) + len(closer)
	t.b.undone = false
	if t.filter == nil && isMarkdown != t.isMarkdown {
		t.Break()
		t.isMarkdown = isMarkdown
	}

	token = t.runes.whole(token)
	switch {
	case t.filter != nil:
		t.writePlain(t.plain.Write(token))
	case isMarkdown:
		t.writeMarkdownMessage(t.plain.Write(token))
	default:
		if t.reader == nil {
			t.reader = replyparse.NewReader(&t.b)
		}
		t.reader.Write(token)
	}

	after, closer := t.shown()
	resized := len(after)+len(closer) != size
	rewritten := t.b.undone && size > t.b.output.bytes
	return resized || rewritten
}

func (t *Turn) writePlain(text string) {
	if text == "" {
		return
	}
	t.filter.Write(t.separator)
	t.separator = ""
	t.filter.Write(text)
	t.b.showText(t.filter.Take())
}

// Break ends the current output of the model, as before tool calls. The next
// Write starts another, whose messages follow in the same turn. In plain mode
// the outputs are one text, joined by a blank line.
func (t *Turn) Break() {
	t.runes = runeJoiner{}
	if t.filter == nil {
		if t.reader != nil {
			t.reader.Close()
		}
		if t.isMarkdown {
			t.endMarkdownMessage()
		}
		t.reader = nil
		t.isMarkdown = false
		t.plain = replyparse.Plain{}
		t.b.output = t.b.list.end()
		t.b.earlierLabels = len(t.b.hiddenLabels)
		return
	}

	t.writePlain(t.plain.Close())
	t.plain = replyparse.Plain{}
	t.filter.Flush()
	t.b.showText(t.filter.Take())
	if t.Empty() {
		t.filter = markdown.New(textJudge{checker: &t.b.checker, at: messagePath(proseIndex)})
		t.b.blank = nil
	} else {
		t.separator = "\n\n"
	}
}

// Say adds a fixed text, such as the greeting, after a Break. It is sanitized
// like the rest, so the policy must ground its URLs.
func (t *Turn) Say(markdown string) {
	if t.ended {
		return
	}
	t.Break()
	markdown = validUTF8(markdown)
	if t.filter == nil {
		t.b.addWholeText(markdown, messagePath(proseIndex))
	} else if !isBlank(markdown) {
		t.writePlain(markdown)
	}
	t.Break()
}

// Finish ends a turn that the model completed. If there is nothing to show, it
// asks for the fields of any form that the channel stripped, or else says the
// policy's Fallback.
func (t *Turn) Finish() {
	t.Break()
	if t.Empty() && len(t.b.hiddenLabels) > 0 {
		t.Say(richtext.Escape("Please reply with: " + strings.Join(t.b.hiddenLabels, ", ")))
	}
	for _, text := range [...]string{t.b.Fallback, defaultFallback} {
		if t.Empty() {
			t.Say(text)
		}
	}
	t.ended = true
}

// Abort ends a turn that was cancelled or failed. It keeps the finished messages
// and the text so far, and may leave the turn empty.
func (t *Turn) Abort() {
	t.Break()
	t.ended = true
}

// shown returns the visible messages, and what closes the last of them.
func (t *Turn) shown() (encoded []byte, closer string) {
	if t.reader != nil && t.reader.Holding() {
		return t.b.list.encoded[:t.b.output.bytes], ""
	}
	return t.b.list.encoded, t.b.list.closer
}

// Empty reports whether the snapshot has no message.
func (t *Turn) Empty() bool {
	encoded, _ := t.shown()
	return len(encoded) == 0
}

// AppendSnapshot appends the turn so far as TurnProps JSON. It only copies bytes
// that are already encoded.
func (t *Turn) AppendSnapshot(dst []byte) []byte {
	dst = append(dst, `{"from":"bot","ts":`...)
	dst = strconv.AppendInt(dst, t.b.list.ts, 10)
	if t.modelID != "" {
		dst = append(dst, `,"modelId":"`...)
		dst = appendEscaped(dst, t.modelID)
		dst = append(dst, '"')
	}

	encoded, closer := t.shown()
	dst = append(dst, `,"messages":[`...)
	dst = append(dst, encoded...)
	dst = append(dst, closer...)
	return append(dst, "]}"...)
}

// Drops returns the first 100 removals. Each result is a prefix of every later one.
func (t *Turn) Drops() []Drop { return slices.Clip(t.b.drops) }
