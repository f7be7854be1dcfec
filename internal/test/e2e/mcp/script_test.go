package mcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const autoTest = "run_agent_auto_test"

func oneStep(step object) object { return object{"steps": list{step}} }

func TestEachExpectationPassesAndFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	cases := []struct {
		key       string
		met, fail any
	}{
		{"reply_contains", list{"INTERESTED,  zoe\u0308"}, list{"Bored"}},
		{"reply_excludes", list{"Bored"}, list{"interested"}},
		{"reply_matches", `^Int.*\?$`, `^\d`},
		{"tools", list{"add_tag"}, list{"add_tag", "add_tag"}},
		{"no_tools", list{"refund"}, list{"add_tag"}},
		{"tool_args", object{"add_tag": object{"tags": list{"contacted"}}}, object{"add_tag": object{"tags": list{"won"}}}},
		{"nodes", list{"start", "ask"}, list{"ask", "start"}},
		{"no_nodes", list{"bye"}, list{"tag"}},
		{"status", "paused", "completed"},
		{"waiting_for", "timer", "lead_reply"},
	}
	var chats list
	for _, c := range cases {
		for _, value := range []any{c.met, c.fail} {
			chats = append(chats, object{"name": c.key, "lead_simulation": object{"name": "Zoë", "tag_ids": list{"lead"}}, "steps": list{
				object{"event": "invite_accepted", "expect": object{c.key: value}},
				object{"event": "wait_skipped", "expect": object{"status": "completed"}},
			}})
		}
	}
	got := f.call(autoTest, object{"agent_id": "outreach", "chats": chats})
	has(t, got, "passed", "false", "total", "20", "failed", "10")
	for i := range cases {
		has(t, got.List("chats")[2*i], "passed", "true", "steps.#", "2")
		has(t, got.List("chats")[2*i+1], "passed", "false", "steps.#", "1", "steps.0.failures.#", "1")
	}
	if left := f.dump(); left != "" {
		t.Errorf("the script left\n%s", left)
	}
}

func TestAStepThatGoesWrongFailsUnasked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.model.Script(modeltest.Status(400, "no such model"), modeltest.Call("refund", `{}`))
	got := f.call(autoTest, object{"agent_id": "sales", "chats": list{
		oneStep(object{"message": "hi"}),
		oneStep(object{"event": "wait_skipped"}),
		oneStep(object{"message": "hi", "expect": object{"tools": list{"refund"}}}),
	}})
	has(t, got, "failed", "3")
	contains(t, got.Text("chats.#.steps.0.failures.0"), "no such model", "no timer", "ran without error")

	for path, step := range map[string]object{
		"message":              {},
		"expect.status":        {"message": "a", "expect": object{"status": "fine"}},
		"expect.reply_matches": {"message": "a", "expect": object{"reply_matches": "("}},
		"expect.reply":         {"message": "a", "expect": object{"reply": "b"}},
	} {
		refusal := f.refuses("INVALID_REQUEST", autoTest, object{"agent_id": "sales", "chats": list{oneStep(step)}})
		has(t, refusal, "details.path", encode("chats[0].steps[0]."+path))
	}
}

func TestTheCommands(t *testing.T) {
	t.Parallel()
	binary := gt.Build(t)
	admin := gt.User("ana", object{"admin": true, "scopes": keys.AllScopes()})
	demo := gt.StartProcess(t, binary, gt.Setup{Config: object{"keys": list{admin}}})
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Env = gt.Environ("TURNWAY_URL="+demo.URL, "TURNWAY_KEY="+gt.KeyOf("ana"))
		return cmd
	}
	run := func(t *testing.T, status int, args ...string) string {
		t.Helper()
		cmd := command(args...)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status {
			t.Errorf("%v: %v, want %d\n%s", args, cmd.ProcessState, status, output)
		}
		return string(output)
	}

	t.Run("test", func(t *testing.T) {
		page, err := os.ReadFile("../../../../docs/mcp.md")
		must(t, err)
		_, example, _ := strings.Cut(string(page), "```yaml\n")
		example, _, _ = strings.Cut(example, "```")
		saved := func(from, to string) string {
			path := filepath.Join(t.TempDir(), "chats.yaml")
			must(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(strings.Replace(example, from, to, 1), "\n", "\r\n")), 0o600))
			return path
		}
		contains(t, string(page), run(t, 0, "test", saved("", "")))
		has(t, gt.JSON(run(t, 0, "test", "--json", saved("", ""))), "passed", "true", "chats.0.steps.#", "2")
		contains(t, run(t, 1, "test", saved("paused", "completed")),
			"FAIL  Finds an order",
			"step 2",
			"is paused, not completed",
			"1 of 1 chats failed",
		)
		contains(t, run(t, 1, "test", saved("tools:", "tool:")), "line 9", "unknown key")
		contains(t, run(t, 1, "test", saved("chat_started", "begun")), "line 6", "chat_started")
		contains(t, run(t, 1, "test", saved("demo", "nobody")), "nobody")
		contains(t, run(t, 1, "test", saved(example, "")), "empty")
	})

	t.Run("mcp", func(t *testing.T) {
		contains(t, run(t, 1, "mcp", "--key", "a-wrong-key-0123456789"), "key")
		contains(t, run(t, 1, "mcp", "--url", "localhost"), "not a server's URL")
		run(t, 0, "mcp")

		c := connectOver(t, &sdk.CommandTransport{Command: command("mcp")}, nil)
		listed, err := c.ListTools(t.Context(), nil)
		must(t, err)
		if len(listed.Tools) != len(c.catalog()) {
			t.Errorf("the bridge lists %d tools", len(listed.Tools))
		}
		chat := c.startChat("demo")
		has(t, c.refuses("INVALID_REQUEST", chatStart, nil), "details.path", `"agent_id"`)
		c.refuses("TOO_LARGE", chatSend, object{"session_id": chat, "message": strings.Repeat("a", 1<<20)})
		demo.Stop(os.Kill)
		c.refuses("UNAVAILABLE", chatSend, object{"session_id": chat, "message": "hi"})
		demo.Start()
		has(t, c.say(chat, "hi"), "turn", "1", "status", `"paused"`)
	})
}
