//go:build unix

package ops

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func examplesAreValid(t *testing.T, turnway binary) {
	folder, err := filepath.Abs(deploy)
	must(t, err)
	files, _ := filepath.Glob(filepath.Join(folder, "agents", "*.yaml"))
	if len(files) == 0 {
		t.Fatal("there are no example agents")
	}
	files = append(files,
		filepath.Join(folder, "compose", "turnway.yaml"),
		filepath.Join(folder, "kubernetes", "turnway.yaml"),
	)
	for _, file := range files {
		var env []string
		for _, variable := range regexp.MustCompile(`\$\{(\w+)`).FindAllSubmatch(read(t, file), -1) {
			env = append(env, string(variable[1])+"=12345678901234567890")
		}
		turnway.expect(t, []string{"check", "--config", file}, env, 0, "is valid")
	}
}

func monitoringNamesRealMetrics(t *testing.T, turnway binary) {
	mock := modeltest.Start(t)
	address := freeAddress(t)
	n := gt.StartProcess(t, string(turnway), gt.Setup{Model: mock, Config: object{
		"metricsListen": address, "limits": object{"keyTurnsPerMinute": 1}, "keys": []object{gt.User("ana")},
		"agents": []object{{
			"id":      "shop",
			"owner":   "ana",
			"objects": object{"orders": []object{{"id": "A7"}}},
			"tools":   []object{{"name": "orders", "type": "object_query"}},
		}},
		"channels": []object{{
			"id":         "sms",
			"type":       "twilio",
			"agent":      "shop",
			"accountSid": "AC1",
			"authToken":  "token",
			"from":       "+15550100",
			"baseUrl":    mock.URL,
		}},
	}})
	// A series exists from its first event, so cause one of each.
	mock.Script(modeltest.Call("orders", `{}`), modeltest.Text("See [this](https://ungrounded.example/)."))
	n.Must(t, ana, "POST /shop/sessions", object{"sessionId": "s"})
	watcher := n.Watch(t, ana, "shop", "s")
	n.Interact(t, ana, ask("shop", "s", "first"))
	watcher.Until("agent_message")
	n.Interact(t, ana, ask("shop", "s", "one too many"))
	testenv.Eventually(t, "the turn to be counted", func() bool { return scrape(t, address)["turnway_turn_duration_seconds_count"] > 0 })

	metrics := scrape(t, address)
	dashboard := read(t, deploy+"monitoring/dashboard.json")
	if !json.Valid(dashboard) {
		t.Error("the dashboard is not JSON")
	}
	for file, content := range map[string][]byte{"the dashboard": dashboard, "the rules": read(t, deploy+"monitoring/alerts.yaml")} {
		names := regexp.MustCompile(`\b(turnway|process|go)_\w+`).FindAllString(string(content), -1)
		if len(names) == 0 {
			t.Errorf("no metric is named in %s", file)
		}
		for _, name := range names {
			if _, served := metrics[name]; !served {
				t.Errorf("%s is in %s, and no node serves it", name, file)
			}
		}
	}
}
