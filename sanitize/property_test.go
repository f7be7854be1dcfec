package sanitize_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/turnway/turnway/sanitize"
	"github.com/turnway/turnway/uiengine"
)

var schema = sync.OnceValue(func() *jsonschema.Schema {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(uiengine.Schema()))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource("reply.json", document)
	}
	if err != nil {
		panic(err)
	}
	return compiler.MustCompile("reply.json")
})

// checkPromises plays any output in tokens of one size, in both modes.
func checkPromises(t *testing.T, channel sanitize.Channel, output string, size int) {
	t.Helper()
	p := policy(channel.Name())
	for _, plain := range []bool{false, true} {
		options := turnOptions
		options.Plain = plain
		snapshots := play(t, sanitize.NewTurn(p, options), pieces(output, size)...)
		if whole := last(play(t, sanitize.NewTurn(p, options), output)); last(snapshots) != whole {
			t.Fatalf("%q in tokens of %d:\n got %s\nwant %s", output, size, last(snapshots), whole)
		}
		if len(decode(t, last(snapshots)).Messages) == 0 {
			t.Fatalf("%q ends silent", output)
		}
		for i, snapshot := range snapshots {
			// A sample keeps the cost of checking linear.
			if i%(1+len(snapshots)/8) == 0 || i == len(snapshots)-1 {
				checkSnapshot(t, p, output, snapshot)
			}
		}
	}
}

func checkSnapshot(t *testing.T, p sanitize.Policy, output, snapshot string) {
	t.Helper()
	for i, m := range decode(t, snapshot).Messages {
		if m.MID != fmt.Sprint("t1-", i) || m.Type != m.Item.Type || !slices.Contains(p.Channel.Types(), m.Type) {
			t.Fatalf("%q: message %d of %s", output, i, snapshot)
		}
	}
	asOutput := items(t, snapshot)
	again := sanitize.NewTurn(p, turnOptions)
	again.Write(asOutput)
	again.Abort()
	if got := string(again.AppendSnapshot(nil)); got != snapshot || len(again.Drops()) > 0 {
		t.Fatalf("%q: a second pass drops %v:\n got %s\nwant %s", output, again.Drops(), got, snapshot)
	}
	value, _ := jsonschema.UnmarshalJSON(strings.NewReader(asOutput))
	if err := schema().Validate(value); err != nil {
		t.Fatalf("%q: %s: %v", output, asOutput, err)
	}
}

func sampleOutputs() []string {
	var outputs []string
	for _, c := range replies.Cases {
		outputs = append(outputs, c.Output)
	}
	for _, c := range ruleCases {
		outputs = append(outputs, c.output)
	}
	return outputs
}

func TestDamagedOutputKeepsEveryPromise(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	outputs := sampleOutputs()
	channels := sanitize.Channels()
	damage := []string{
		"", "", `"`, `\`, "[", "]", "{", "}", ",", ":", " ", "\n", "```", "`", "<think>", "</think>", "<b>", "[a](x)", "](", "null", "1",
		`\ud83d`, "\xf0\x9f", "é", `"type":"text",`, `"messages":[`, `"payload":{`, text("a"), strings.Repeat("word ", 100),
	}
	for range 400 {
		output := outputs[random.IntN(len(outputs))]
		for range random.IntN(4) {
			start := random.IntN(len(output) + 1)
			end := min(start+[]int{0, 0, 1, 9, 999}[random.IntN(5)], len(output))
			output = output[:start] + damage[random.IntN(len(damage))] + output[end:]
		}
		checkPromises(t, channels[random.IntN(len(channels))], output, 1+random.IntN(9))
	}
}

func FuzzTurn(f *testing.F) {
	for i, output := range sampleOutputs() {
		f.Add(output, uint8(i%10), uint8(i%3))
	}
	channels := sanitize.Channels()
	f.Fuzz(func(t *testing.T, output string, channel, size uint8) {
		checkPromises(t, channels[int(channel)%len(channels)], output[:min(len(output), 2000)], 1+int(size))
	})
}

// The schema must not allow what the sanitizers would drop for its shape.
func TestSchemaRefusesWrongShapes(t *testing.T) {
	for _, output := range []string{
		message("map", `{}`), text(" "), message("text", `{"message":"a","x":1}`), message("choice", `{"buttons":[]}`),
		message("cardV2", `{}`), form(`{"id":"a","type":"select","label":"A"}`), form(`{"id":"a","type":"slider","label":"A"}`),
	} {
		if value, _ := jsonschema.UnmarshalJSON(strings.NewReader(list(output))); schema().Validate(value) == nil {
			t.Errorf("the schema allows %s", output)
		}
	}
}
