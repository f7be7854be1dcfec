package models

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
)

// The limits of one reply.
const (
	maxCalls     = 128
	maxArguments = 1 << 20 // of all its calls together
	maxOutput    = 8 << 20 // text and reasoning
)

const textBlock = 512

// An output gathers one attempt's reply, whatever its dialect.
type output struct {
	Reply
	onText func(string)
	watch  *watchdog
	lull   lull

	understood bool // an event was in the dialect's format
	shown      bool // onText was called
	thinking   bool // a block of reasoning is open
	finished   bool // the model has stopped, though usage may follow
	done       bool // nothing follows

	block     strings.Builder // many tokens share one allocation
	size      int
	textSize  int
	calls     []*partialCall
	arguments int
}

type partialCall struct {
	Call
	index     int
	arguments []byte
}

// text delivers a piece of the reply.
func (o *output) text(piece []byte) error {
	if len(piece) == 0 {
		return nil
	}
	if o.block.Cap()-o.block.Len() < len(piece) {
		o.block.Reset()
		o.block.Grow(max(textBlock, len(piece)))
	}
	start := o.block.Len()
	o.block.Write(piece)
	o.shown = true
	o.textSize += len(piece)
	o.onText(o.block.String()[start:])
	return o.count(len(piece))
}

// count records output, shown or not, as progress.
func (o *output) count(size int) error {
	if size > 0 {
		o.watch.progress()
	}
	o.size += size
	if o.size > maxOutput {
		return oversized("a reply", maxOutput)
	}
	return nil
}

// setThinking notes that a block of hidden reasoning has begun or ended.
func (o *output) setThinking(thinking bool) {
	if thinking != o.thinking && !o.finished {
		o.watch.setThinking(thinking)
	}
	o.thinking = thinking
}

// keepAlive takes an event that holds no output. It is progress only while the
// model thinks, since a provider may hide the thinking itself.
func (o *output) keepAlive() {
	if o.thinking {
		o.watch.progress()
	}
}

// finish notes that the model has stopped.
func (o *output) finish(truncated bool) {
	o.Truncated = o.Truncated || truncated
	if !o.finished {
		o.finished = true
		o.watch.allow(usageWait)
	}
}

func (o *output) startCall(index int) (*partialCall, error) {
	if len(o.calls) == maxCalls {
		return nil, &failure{text: fmt.Sprintf("the reply has more than %d tool calls", maxCalls)}
	}
	o.watch.progress()
	call := &partialCall{index: index}
	o.calls = append(o.calls, call)
	return call, nil
}

// callAt returns the call with this index, or nil.
func (o *output) callAt(index int) *partialCall {
	for _, call := range o.calls {
		if call.index == index {
			return call
		}
	}
	return nil
}

func (o *output) addArguments(call *partialCall, piece string) error {
	o.arguments += len(piece)
	if o.arguments > maxArguments {
		return oversized("tool arguments", maxArguments)
	}
	call.arguments = append(call.arguments, piece...)
	return o.count(len(piece))
}

// closeCalls fills Calls. Arguments are never repaired: blank ones mean "none"
// only where the model was not cut off.
func (o *output) closeCalls() {
	for i, call := range o.calls {
		cutOff := o.Truncated && i == len(o.calls)-1
		call.Arguments = string(call.arguments)
		if len(bytes.TrimSpace(call.arguments)) == 0 && !cutOff {
			call.Arguments = "{}"
		}
		if call.ID == "" {
			call.ID = "call_" + rand.Text()[:12]
		}
		o.Calls = append(o.Calls, call.Call)
	}
}

// checkAnswered tells a model that chose to say nothing from a reply that was lost.
func (o *output) checkAnswered() error {
	switch {
	case o.shown || len(o.Calls) > 0:
		return nil
	case !o.understood || !o.finished:
		return errNotUnderstood
	case o.Truncated:
		return errNoRoomToAnswer
	}
	return nil
}
