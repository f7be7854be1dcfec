package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/turnway/turnway/internal/api/sandbox"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// Test plays a checked script, one call for each chat, and tells of each as it ends.
func (c *Client) Test(ctx context.Context, script sandbox.Script, progress io.Writer) (*sandbox.Verdict, error) {
	all := &sandbox.Verdict{Total: len(script.Chats)}
	for i, chat := range script.Chats {
		chat.Name = script.Title(i)
		output, err := c.call(ctx, autoTestTool, jsonx.Must(sandbox.Script{
			AgentID: script.AgentID,
			Chats:   []sandbox.ScriptChat{chat},
		}))
		var one sandbox.Verdict
		if err == nil {
			err = json.Unmarshal(output, &one)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", chat.Name, err)
		}
		all.Chats = append(all.Chats, one.Chats...)
		all.Failed += one.Failed
		for _, verdict := range one.Chats {
			printVerdict(progress, verdict)
		}
	}
	all.Passed = all.Failed == 0
	return all, nil
}

func printVerdict(w io.Writer, chat sandbox.ChatVerdict) {
	if chat.Passed {
		printLine(w, "ok    %s", chat.Name)
		return
	}

	last := chat.Steps[len(chat.Steps)-1]
	printLine(w, "FAIL  %s", chat.Name)
	printLine(w, "      step %d: %s%s", len(chat.Steps), last.Message, last.Event)
	for _, failure := range last.Failures {
		printLine(w, "      - %s", failure)
	}

	if last.Result == nil {
		return
	}
	for _, effect := range last.Result.SideEffects {
		printLine(w, "      call: %s %s gave %s %.200s", effect.Tool, effect.Args, effect.Status, effect.Result)
	}
	for _, reply := range last.Result.Replies {
		printLine(w, "      reply: %s", reply)
	}
}

// printLine keeps a model's words on one line, and from steering a terminal.
func printLine(w io.Writer, format string, args ...any) {
	blankControls := func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}
	fmt.Fprintln(w, strings.Map(blankControls, fmt.Sprintf(format, args...)))
}
