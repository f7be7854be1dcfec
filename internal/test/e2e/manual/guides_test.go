//go:build unix

package manual

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// guideTests has a test for each file in docs/guides.
var guideTests = map[string]func(*testing.T, *guideReader){
	"support-agent.md":    followSupportAgent,
	"tool-with-review.md": followToolWithReview,
	"own-front-end.md":    followOwnFrontEnd,
	"own-agent.md":        followOwnAgent,
	"production.md":       followProduction,
}

// notRunnable names the only blocks that the tests skip, each by one of its commands.
var notRunnable = []string{
	"systemctl enable --now turnway", // its block adds a user and a service to the machine
	"npm start &",                    // web/test/front-use-chat.test.ts builds that page, and runs it in a browser
	"npm install",                    // the test uses the same packages, from web/node_modules
}

func TestGuides(t *testing.T) {
	t.Parallel()
	guides, err := os.ReadDir(filepath.Join(projectRoot, "docs/guides"))
	if err != nil {
		t.Fatal(err)
	}
	if len(guides) != len(guideTests) {
		t.Errorf("%d guides have %d tests", len(guides), len(guideTests))
	}

	for guide, follow := range guideTests {
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			reader := &guideReader{t: t, steps: readSteps(t, guide), model: modeltest.Start(t)}
			follow(t, reader)
			if len(reader.steps) > 0 {
				t.Errorf("the test stopped before this step:\n%s", reader.steps[0].content)
			}
		})
	}
}

// A guideReader follows a guide in a terminal, with the mock model in place of a provider.
type guideReader struct {
	t *testing.T
	// steps holds those that are still to do.
	steps    []guideStep
	model    *modeltest.Server
	terminal *terminal
	// local replaces the guide's addresses and system paths with the test's own.
	local *strings.Replacer
}

// begin opens the terminal, with these variables.
func (r *guideReader) begin(local *strings.Replacer, env ...string) {
	r.local = local
	r.terminal = openTerminal(r.t, append(env, "TURNWAY_MODEL_URL="+r.model.Config().BaseURL)...)
}

// followThrough does the steps up to and including the next one that holds the text.
func (r *guideReader) followThrough(text string) {
	r.t.Helper()
	last := slices.IndexFunc(r.steps, func(step guideStep) bool { return strings.Contains(step.content, text) })
	if last < 0 {
		r.t.Fatalf("no step that is left holds %q", text)
	}
	for range last + 1 {
		r.doNextStep()
	}
}

func (r *guideReader) followToEnd() {
	r.t.Helper()
	for len(r.steps) > 0 {
		r.doNextStep()
	}
}

func (r *guideReader) doNextStep() {
	r.t.Helper()
	step := r.steps[0]
	r.steps = r.steps[1:]

	isSkipped := slices.ContainsFunc(notRunnable, func(command string) bool {
		return strings.Contains(step.content, command)
	})
	switch {
	case step.file != "":
		r.terminal.save(step.file, r.local.Replace(step.content))
	case !isSkipped:
		r.terminal.run(r.local.Replace(step.content), r.local.Replace(step.output))
	}
}

func requirePrograms(t *testing.T, names ...string) {
	for _, name := range names {
		testenv.Program(t, name)
	}
}

func freePort(t *testing.T) string { return strconv.Itoa(testenv.FreePort(t)) }

// defaultAddress returns the variables that move the server and its clients from port 8080 to another.
func defaultAddress(port string) []string {
	return []string{"TURNWAY_LISTEN=127.0.0.1:" + port, "TURNWAY_URL=http://127.0.0.1:" + port}
}

func followSupportAgent(t *testing.T, reader *guideReader) {
	requirePrograms(t, "openssl", "python3")
	serverPort := freePort(t)
	sitePort := freePort(t)
	reader.model.Handle(func(request modeltest.Request) modeltest.Reply {
		if !strings.Contains(request.Context, "within 30 days") {
			return modeltest.Text("I was not given the help page.")
		}
		return modeltest.Text(`[{"type":"text","payload":{"message":"Yes. You can return any item within 30 days, for free."}}]`)
	})
	reader.begin(strings.NewReplacer("8080", serverPort, "3000", sitePort), defaultAddress(serverPort)...)

	reader.followThrough("http.server")
	wantWorkingWidget(t, "http://127.0.0.1:"+sitePort)
	reader.followToEnd()
}

// wantWorkingWidget does what a browser does with the guide's page: it loads the script, and opens a chat as a visitor.
func wantWorkingWidget(t *testing.T, site string) {
	tag := regexp.MustCompile(`<script src="(.+)/widget\.js" data-agent="(\w+)"`).FindStringSubmatch(download(t, site))
	if tag == nil {
		t.Fatal("the page has no script tag for the widget")
	}
	server := &gt.Node{URL: tag[1]}
	download(t, server.URL+"/widget.js")

	openChat := func(origin string) gt.Exchange {
		socket, _, err := server.TryDial(t, "/interact", http.Header{"Origin": {origin}})
		if err != nil {
			t.Fatal(err)
		}
		socket.Send(gt.Object{"agentId": tag[2], "convoId": "a-visitor-of-the-site", "prompt": "start"})
		return socket.Drain()
	}
	if greeting := openChat(site).Reply(); greeting != "Hello! How can I help?" {
		t.Errorf("a visitor is greeted with %q", greeting)
	}
	if refusal := openChat("https://other.example").Last("error"); refusal.Text("error.code") != "FORBIDDEN" {
		t.Errorf("a visitor of another site got %s", refusal)
	}
}

func download(t *testing.T, url string) string {
	t.Helper()
	response, err := gt.Fetch(http.MethodGet, url, nil, "")
	if err != nil || response.Status != http.StatusOK {
		t.Fatalf("GET %s: status %d, %v", url, response.Status, err)
	}
	return string(response.Body)
}

func followToolWithReview(t *testing.T, reader *guideReader) {
	requirePrograms(t, "curl", "jq", "openssl", "python3")
	serverPort := freePort(t)
	reader.model.Handle(func(request modeltest.Request) modeltest.Reply {
		last := request.LastMessage().Text
		switch {
		case strings.Contains(last, "refunded"):
			return modeltest.Text("I have refunded $12.00 for order A7.")
		case strings.Contains(last, "Blue mug"):
			return modeltest.Call("refund", `{"order":"A7","cents":1200}`)
		default:
			return modeltest.Call("find_order", `{"order":"A7"}`)
		}
	})
	reader.begin(strings.NewReplacer("8080", serverPort, "9000", freePort(t)), defaultAddress(serverPort)...)

	reader.followToEnd()
}
