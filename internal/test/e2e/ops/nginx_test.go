//go:build unix

package ops

import (
	"bufio"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/api/rest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

// startNginx runs the shipped files, with only their addresses and paths replaced.
func startNginx(t *testing.T, nodes [2]*gt.Process) *gt.Node {
	folder := t.TempDir()
	address := freeAddress(t)
	temporary := ""
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		temporary += fmt.Sprintf("%s_temp_path %q;\n", kind, filepath.Join(folder, kind))
	}
	local := strings.NewReplacer(
		"turnway-1:8080", strings.TrimPrefix(nodes[0].URL, "http://"),
		"turnway-2:8080", strings.TrimPrefix(nodes[1].URL, "http://"),
		"listen 80;", "listen "+address+";",
		"/var/log/nginx", folder,
		"/etc/nginx/conf.d/*.conf", filepath.Join(folder, "turnway.conf"),
		"http {", "http {\n"+temporary,
	)
	for _, name := range []string{"nginx.conf", "turnway.conf"} {
		write(t, filepath.Join(folder, name), []byte(local.Replace(string(read(t, deploy+"nginx/"+name)))))
	}
	cmd := exec.Command(testenv.Program(t, "nginx", "/usr/sbin"),
		"-p", folder,
		"-e", "stderr",
		"-c", "nginx.conf",
		"-g", "daemon off; master_process off; pid nginx.pid;",
	)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	testenv.Eventually(t, "nginx", func() bool {
		response, _ := gt.Fetch(http.MethodGet, "http://"+address+"/readyz", nil, "")
		return response.Status == http.StatusOK
	})
	return &gt.Node{URL: "http://" + address}
}

func rollingRestartLosesNothing(t *testing.T, turnway binary) {
	const clients, mostTurns = 8, 2000
	mock := modeltest.Start(t)
	mock.Handle(func(r modeltest.Request) modeltest.Reply {
		return modeltest.Text("Re: ").Pause(200 * time.Millisecond).Text(r.LastMessage().Text)
	})
	setup := gt.Setup{Database: testenv.StartPostgres(t).NewDatabase(t), Redis: testenv.StartRedis(t).URL(), Model: mock, Config: object{
		"trustedProxies": []string{"127.0.0.1"}, "keys": []object{gt.User("ana")}, "agents": []object{{"id": "shop", "owner": "ana"}},
	}}
	nodes := [2]*gt.Process{gt.StartProcess(t, string(turnway), setup), gt.StartProcess(t, string(turnway), setup)}
	front := startNginx(t, nodes)
	large := "<p>Over nginx's default.<!--" + strings.Repeat("x", 2<<20) + "-->"
	front.Must(t, ana, "POST /agents/shop/knowledge", object{"name": "large.html", "content": large})

	var answered, repeats atomic.Int64
	var done atomic.Bool
	var load sync.WaitGroup
	stop := func() { done.Store(true); load.Wait() }
	defer stop()
	sent := make([][]string, clients)
	for c := range clients {
		load.Go(func() {
			for i := 0; i < mostTurns && !done.Load(); i++ {
				prompt := fmt.Sprintf("message %d of client %d", i, c)
				x, tries := converse(t, front, ask("shop", fmt.Sprint("s", c), prompt))
				if x.Code != 1000 || x.Reply() != "Re: "+prompt {
					t.Errorf("%s got %q, %s and the close code %d", prompt, x.Reply(), x.Last("error"), x.Code)
					return
				}
				sent[c] = append(sent[c], prompt)
				answered.Add(1)
				repeats.Add(int64(tries - 1))
			}
		})
	}
	progress := func() {
		goal := answered.Load() + 2*clients
		testenv.Eventually(t, "more turns", func() bool { return answered.Load() >= goal })
	}
	progress()
	wantEventStream(t, front)
	for _, node := range nodes {
		if status := node.Stop(syscall.SIGTERM); status != 0 {
			t.Errorf("a node exited with %d", status)
		}
		progress()
		node.Start()
		progress()
	}
	stop()

	for c, prompts := range sent {
		var got, want []string
		for _, prompt := range prompts {
			want = append(want, "user_message "+prompt, "turn_started ", "agent_message Re: "+prompt)
		}
		for _, event := range front.Events(t, ana, "shop", fmt.Sprint("s", c))[1:] {
			text := gt.TextOf(event.Get("data.turn"))
			if event.Type() == "user_message" {
				text = event.Text("data.text")
			}
			got = append(got, event.Type()+" "+text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("the log is\n%q, want\n%q", got, want)
		}
	}
	if calls := len(mock.Requests()); calls != int(answered.Load()) {
		t.Errorf("%d model calls for %d turns", calls, answered.Load())
	}
	t.Logf("%d turns, and %d messages sent again", answered.Load(), repeats.Load())
}

// converse sends a message as docs/cluster.md tells a client to.
func converse(t *testing.T, n *gt.Node, request object) (x gt.Exchange, tries int) {
	for began := time.Now(); time.Since(began) < testenv.Timeout; time.Sleep(20 * time.Millisecond) {
		tries++
		s, _, err := n.TryDial(t, "/interact", http.Header{"Authorization": {"Bearer " + ana}})
		if err != nil {
			continue
		}
		s.Send(request)
		x = s.Drain()
		if x.Code != 1012 && x.Code != -1 {
			break
		}
	}
	return x, tries
}

// wantEventStream fails if the proxy holds a stream's first small write back.
func wantEventStream(t *testing.T, n *gt.Node) {
	n.Must(t, ana, "POST /shop/sessions", object{"sessionId": "quiet"})
	request, err := http.NewRequest(http.MethodGet, n.URL+rest.Prefix+"/shop/sessions/quiet/events", nil)
	must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + ana}, "Accept": {"text/event-stream"}}
	response, err := (&http.Client{Timeout: testenv.Timeout}).Do(request)
	must(t, err)
	defer response.Body.Close()
	for lines := bufio.NewScanner(response.Body); !strings.Contains(lines.Text(), "session_created"); {
		if !lines.Scan() {
			t.Fatalf("the event stream ended before its first event: %v", lines.Err())
		}
	}
}
