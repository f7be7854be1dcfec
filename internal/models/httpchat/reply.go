package httpchat

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
)

const (
	// maxReplyBytes bounds a reply's text and reasoning together.
	maxReplyBytes = 8 << 20
	// textBlockBytes is the size of the allocations that tokens share.
	textBlockBytes = 512
)

// A ReplyBuilder collects one response, whatever its wire format.
type ReplyBuilder struct {
	model.Reply

	// Understood means that an event was in the API's format. A Decoder sets it.
	Understood bool
	// Done means that no event follows. A Decoder sets it.
	Done bool

	out   model.Output
	usage usageTimer

	hasText  bool
	thinking bool // a block of reasoning is open
	finished bool // the model has stopped, though usage may follow

	textBlock     strings.Builder
	totalBytes    int
	textBytes     int
	argumentBytes int
	calls         []*PartialCall
}

// A PartialCall is a tool call whose arguments are still arriving.
type PartialCall struct {
	model.Call
	// Index is the call's place in the response, or -1 if the server gave none.
	Index int
	// Received holds the arguments so far.
	Received []byte
}

// NewReplyBuilder returns an empty reply whose text goes to out.
func NewReplyBuilder(modelName string, out model.Output) *ReplyBuilder {
	return &ReplyBuilder{Reply: model.Reply{Model: modelName}, out: out}
}

// read decodes a response until the reply is whole. ended means that the body has been read to its end.
func (b *ReplyBuilder) read(ctx context.Context, body io.Reader, decoder Decoder) (ended bool, err error) {
	events := newEventReader(body)
	defer events.release()
	for count := 0; !b.Done; count++ {
		data, err := events.next()
		switch {
		case ctx.Err() != nil:
			err = ctx.Err()
		case err == nil:
			err = decoder.Event(data)
		case b.finished:
			b.Done = true
			err = nil // only the usage is lost
		case events.ended && count > 0 && !b.Understood && !b.hasText:
			err = ErrNotUnderstood
		}
		if err != nil {
			return events.ended, err
		}
	}

	b.closeCalls()
	if len(b.Calls) > 0 {
		b.Extra = decoder.State().Encode(b.Model)
	}
	return events.ended, b.checkAnswered()
}

// HasText reports whether any text has been delivered.
func (b *ReplyBuilder) HasText() bool { return b.hasText }

// Finished reports whether the model has stopped.
func (b *ReplyBuilder) Finished() bool { return b.finished }

// AddText delivers a piece of the reply.
func (b *ReplyBuilder) AddText(piece []byte) error {
	if len(piece) == 0 {
		return nil
	}
	if b.textBlock.Cap()-b.textBlock.Len() < len(piece) {
		b.textBlock.Reset()
		b.textBlock.Grow(max(textBlockBytes, len(piece)))
	}
	start := b.textBlock.Len()
	b.textBlock.Write(piece)
	b.hasText = true
	b.textBytes += len(piece)
	b.out.Text(b.textBlock.String()[start:])
	return b.count(len(piece))
}

// AddHidden counts output that is not shown, such as reasoning.
func (b *ReplyBuilder) AddHidden(size int) error {
	if size == 0 {
		return nil
	}
	b.out.Progress()
	return b.count(size)
}

func (b *ReplyBuilder) count(size int) error {
	if b.finished {
		b.usage.restart() // some servers give a finish reason early
	}
	b.totalBytes += size
	if b.totalBytes > maxReplyBytes {
		return oversized("a reply", maxReplyBytes)
	}
	return nil
}

// SetThinking notes that a block of hidden reasoning has begun or ended.
func (b *ReplyBuilder) SetThinking(thinking bool) {
	if thinking != b.thinking {
		b.out.Thinking(thinking)
	}
	b.thinking = thinking
}

// KeepAlive takes an event that holds no output. It is progress only while the
// model thinks, since a provider may hide the thinking itself.
func (b *ReplyBuilder) KeepAlive() {
	if b.thinking {
		b.out.Progress()
	}
}

// finish notes that the model has stopped.
func (b *ReplyBuilder) finish(truncated bool) {
	b.Truncated = b.Truncated || truncated
	if !b.finished {
		b.finished = true
		b.out.Progress()
		b.usage.restart()
	}
}

// StartCall adds a call.
func (b *ReplyBuilder) StartCall(index int) (*PartialCall, error) {
	if len(b.calls) == models.MaxCalls {
		return nil, &failure{text: fmt.Sprintf("the reply has more than %d tool calls", models.MaxCalls)}
	}
	b.out.Progress()
	call := &PartialCall{Index: index}
	b.calls = append(b.calls, call)
	return call, nil
}

// PartialCalls returns the calls so far.
func (b *ReplyBuilder) PartialCalls() []*PartialCall { return b.calls }

// CallAt returns the call with this index, or nil.
func (b *ReplyBuilder) CallAt(index int) *PartialCall {
	for _, call := range b.calls {
		if call.Index == index {
			return call
		}
	}
	return nil
}

// AddArguments appends to a call's arguments.
func (b *ReplyBuilder) AddArguments(call *PartialCall, piece string) error {
	b.argumentBytes += len(piece)
	if b.argumentBytes > models.MaxArgumentBytes {
		return oversized("tool arguments", models.MaxArgumentBytes)
	}
	call.Received = append(call.Received, piece...)
	return b.AddHidden(len(piece))
}

// closeCalls fills Calls. Arguments are never repaired: blank ones mean "none"
// only where the model was not cut off.
func (b *ReplyBuilder) closeCalls() {
	for i, call := range b.calls {
		cutOff := b.Truncated && i == len(b.calls)-1
		call.Arguments = string(call.Received)
		if len(bytes.TrimSpace(call.Received)) == 0 && !cutOff {
			call.Arguments = "{}"
		}
		b.Calls = append(b.Calls, call.Call)
	}
}

// checkAnswered tells a model that chose to say nothing from a reply that was lost.
func (b *ReplyBuilder) checkAnswered() error {
	switch {
	case b.hasText || len(b.Calls) > 0:
		return nil
	case !b.Understood || !b.finished:
		return ErrNotUnderstood
	case b.Truncated:
		return errNoRoomToAnswer
	}
	return nil
}
