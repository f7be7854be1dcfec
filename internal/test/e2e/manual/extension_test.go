//go:build unix

package manual

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const extensionExample = "docs/examples/extension"

// buildAsOwnModule builds the example in a module outside this one, where the compiler
// refuses any import of an internal package.
func buildAsOwnModule(t *testing.T) (binary string) {
	root, err := filepath.Abs(projectRoot)
	must(t, err)
	module := t.TempDir()
	must(t, os.CopyFS(module, os.DirFS(filepath.Join(root, extensionExample))))

	for _, args := range [][]string{
		{"mod", "init", "shop.example/gateway"},
		{"work", "init", ".", root},
		{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", "extension", "."},
	} {
		cmd := exec.Command("go", args...)
		cmd.Dir = module
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
	}

	// StartProcess passes the arguments of `turnway serve`, which the example has no use for.
	binary = filepath.Join(module, "serve")
	script := "#!/bin/sh\nexec '" + filepath.Join(module, "extension") + `' "$2" "$3" "$4" "$5" "$6" "$7"` + "\n"
	must(t, os.WriteFile(binary, []byte(script), 0o700))
	return binary
}

func TestASeparateModuleAddsAModelToolsAndAChannel(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(projectRoot, extensionExample, "turnway.yaml"))
	must(t, err)
	var config gt.Object
	must(t, yaml.Unmarshal(text, &config))
	key := gt.KeyOf("admin")
	node := gt.StartProcess(t, buildAsOwnModule(t), gt.Setup{Config: config}, "TURNWAY_KEY="+key, "PAGER_TOKEN=s3cret")

	pages := 0
	page := func(token, text string) int {
		pages++
		body := fmt.Sprintf(`{"id":"%d","from":"desk-7","text":%q}`, pages, text)
		response, err := gt.Fetch(http.MethodPost, node.URL+"/channels/pager", http.Header{"Pager-Token": {token}}, body)
		must(t, err)
		return response.Status
	}
	replies := 0
	wantReply := func(want string) {
		t.Helper()
		replies++
		sent := func() []string { return strings.Split(node.Output(), `page to "desk-7": `)[1:] }
		testenv.Eventually(t, "a page with "+want, func() bool { return len(sent()) >= replies })
		if got, _, _ := strings.Cut(sent()[replies-1], "\n"); got != strconv.Quote(want) {
			t.Fatalf("the pager got %s, want %q", got, want)
		}
	}

	if status := page("wrong", "stock mug"); status != http.StatusForbidden {
		t.Errorf("a wrong token got %d", status)
	}
	page("s3cret", "stock mug")
	wantReply(`The warehouse says {"status":"ok","output":{"left":3}}`)

	// The model repeats this. No source gave the address, so the sanitizer removes it.
	page("s3cret", "Pay **now** at [our site](javascript:alert(1)) ![](data:text/html,x)")
	wantReply("You said: Pay now at our site")

	page("s3cret", "reserve mug")
	wantReply("A colleague will check this first.")
	other := node.Interact(t, key, gt.Object{"agentId": "shop", "convoId": "other", "prompt": "stock mug"})
	if !strings.Contains(other.Reply(), `"left":3`) || !strings.Contains(string(other.Metadata()), "inhouse-2") {
		t.Errorf("before the review: %q with %s", other.Reply(), other.Metadata())
	}

	session := "/shop/sessions/" + node.Must(t, key, "GET /shop/sessions?state=awaiting_review", nil).Text("data.0.sessionId")
	call := node.Must(t, key, "GET "+session, nil).Text("pendingReviews.0.callId")
	for range 2 {
		node.Must(t, key, "POST "+session+"/toolCalls/"+call+"/confirm", nil)
	}
	wantReply(`The warehouse says {"status":"ok","output":{"reserved":"mug"}}`)
	page("s3cret", "stock mug")
	wantReply(`The warehouse says {"status":"ok","output":{"left":2}}`)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
