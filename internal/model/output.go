package model

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/jsonx"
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

	shown    bool // onText was called
	finished bool // the model has stopped, though usage may follow
	done     bool // nothing follows

	block     strings.Builder // many tokens share one allocation
	size      int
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
	o.onText(o.block.String()[start:])
	return o.count(len(piece))
}

// count records output, shown or not, as progress.
func (o *output) count(size int) error {
	if size > 0 {
		o.watch.progress()
	}
	if o.size += size; o.size > maxOutput {
		return tooLong("a reply", maxOutput)
	}
	return nil
}

// finish notes that the model has stopped.
func (o *output) finish(truncated bool) {
	o.Truncated = o.Truncated || truncated
	if !o.finished {
		o.finished = true
		o.watch.shorten(usageWait)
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

func (o *output) addArguments(call *partialCall, piece string) error {
	if o.arguments += len(piece); o.arguments > maxArguments {
		return tooLong("tool arguments", maxArguments)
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

// An ownedExtra is provider state with the model that it came from. After a
// fallback or a change of config, another model would refuse it.
type ownedExtra struct {
	Model string          `json:"model"`
	Data  json.RawMessage `json:"data"`
}

func wrapExtra(model string, data any) json.RawMessage {
	return jsonx.Must(ownedExtra{model, jsonx.Must(data)})
}

func unwrapExtra(model string, raw json.RawMessage) json.RawMessage {
	var extra ownedExtra
	if len(raw) == 0 || jsonx.Unmarshal(raw, &extra) != nil || extra.Model != model {
		return nil
	}
	return extra.Data
}
