package modeltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/test/testenv"
)

// requestTypes names each API's request in its provider's TypeScript SDK.
var requestTypes = map[string]string{
	APIChat:      "OpenAI.ChatCompletionCreateParamsStreaming",
	APIResponses: "OpenAI.Responses.ResponseCreateParamsStreaming",
	APIAnthropic: "Anthropic.MessageCreateParamsStreaming",
}

// The providers' own SDKs must read the mock's streams, and their types must fit
// Turnway's requests. They are among the packages that `make lint` installs.
func TestTheProvidersSDKsAgree(t *testing.T) {
	web, err := filepath.Abs("../../../web")
	if err != nil {
		t.Fatal(err)
	}
	modules := filepath.Join(web, "node_modules")
	tsx := testenv.Program(t, filepath.Join(modules, ".bin", "tsx"))
	source := "import type OpenAI from 'openai';\nimport type Anthropic from '@anthropic-ai/sdk';\n"
	for api, config := range APIs {
		mock := Start(t)
		body := secondRequest(t, mock, config(mock))
		source += fmt.Sprintf("export const %s: %s = %s;\n", api, requestTypes[api], body)

		mock.Script(Think("hm").Text("Grüße 東京").Call("find", `{"q":"é"}`).Cached(5))
		sdk := exec.Command(tsx, filepath.Join(web, "test", "provider-sdk.ts"), api, mock.URL)
		sdk.Stdin = bytes.NewReader(body)
		got, err := sdk.CombinedOutput()
		if want := `{"text":"Grüße 東京","calls":["find{\"q\":\"é\"}"],"cachedTokens":5}`; err != nil || !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s: the SDK read %s, %v", api, got, err)
		}
	}

	folder := t.TempDir()
	if err := os.Symlink(modules, filepath.Join(folder, "node_modules")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "requests.ts"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields("--noEmit --strict --skipLibCheck --target es2022 --module preserve requests.ts")
	tsc := exec.Command(filepath.Join(modules, ".bin", "tsc"), args...)
	tsc.Dir = folder
	if output, err := tsc.CombinedOutput(); err != nil {
		t.Errorf("the requests do not fit the SDKs' types: %s\n%s", output, source)
	}
}

// secondRequest returns the body that brings a tool's result, with every option set.
func secondRequest(t *testing.T, mock *Server, c Role) []byte {
	c.ReasoningEffort = "low"
	c.MaxTokens = 500
	if c.Provider == models.ProviderOpenAI { // only Anthropic's older models take it, and its SDK does not
		c.Temperature = new(1.0)
	}
	roles := Open(t, map[string]Role{"default": c})
	request := &model.Request{
		System: "Be brief.", Context: "It is noon.", ForceTool: "find",
		Tools: []model.Tool{{Name: "find", Description: "Finds.", Parameters: json.RawMessage(`{"type":"object"}`)}},
		Messages: []model.Message{
			{Role: model.RoleUser, Text: "Hello"}, {Role: model.RoleAssistant, Text: "Hi."},
			{Role: model.RoleUser, Text: "This", Images: []string{"https://shop.example/a.png", "data:image/png;base64,AAAA"}},
		},
	}
	first := Think("hm")
	if c.Provider == models.ProviderOpenAI && c.API == "" {
		first = Reply{} // reasoning_content is DeepSeek's own
	}
	mock.Script(first.Text("Looking.").Call("find", `{}`))
	for range 2 {
		reply, err := roles.Chain("")[0].Stream(t.Context(), request, func(string) {})
		if err != nil {
			t.Fatal(err)
		}
		for _, call := range reply.Calls {
			request.Messages = append(request.Messages,
				model.Message{Role: model.RoleAssistant, Text: "Looking.", Calls: reply.Calls, Extra: reply.Extra},
				model.Message{Role: model.RoleTool, CallID: call.ID, Text: "failed", IsError: true})
		}
	}
	return mock.Last().Body
}
