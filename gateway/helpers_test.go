package gateway_test

import (
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(6)
	m.Run()
}

var ana = gt.KeyOf("ana")

// setup describes a node with metrics, the user ana and her public agent support.
func setup(t *testing.T, settings, agent gt.Object) gt.Setup {
	support := gt.Object{"id": "support", "owner": "ana", "public": true}
	maps.Copy(support, agent)
	config := gt.Object{"metricsListen": "127.0.0.1:0", "keys": []gt.Object{gt.User("ana"), gt.User("bo")}, "agents": []gt.Object{support}}
	maps.Copy(config, settings)
	return gt.Setup{Model: modeltest.Start(t), Config: config}
}

func startLimited(t *testing.T, limits gt.Object) (*gt.Node, *modeltest.Server) {
	t.Parallel()
	s := setup(t, gt.Object{"limits": limits}, nil)
	return gt.Start(t, s), s.Model
}

// message is a request in a conversation whose id is long enough for a visitor.
func message(convo string, more ...gt.Object) gt.Object {
	request := gt.Object{"agentId": "support", "convoId": "a-long-conversation-" + convo, "prompt": "Hello"}
	for _, members := range more {
		maps.Copy(request, members)
	}
	return request
}

func withMID(mid string) gt.Object { return gt.Object{"actionMetadata": gt.Object{"mid": mid}} }

func wantAnswer(t *testing.T, x gt.Exchange) {
	t.Helper()
	if x.Code != 1000 || x.Reply() == "" {
		t.Fatalf("closed with %d after %v, want an answer", x.Code, x.Frames)
	}
}

func wantRefusal(t *testing.T, x gt.Exchange, code, setting string) {
	t.Helper()
	e := x.Last("error").Get("error")
	if x.Code != 1013 || e.Text("code") != code || e.Text("details.limit") != setting || e.Int("details.retryAfterSeconds") < 1 {
		t.Fatalf("closed with %d after %v, want %s by %s", x.Code, x.Frames, code, setting)
	}
}

func metricsURL(n *gt.Node) string {
	return regexp.MustCompile(`http://\S+/metrics`).FindString(n.Gateway.Banner())
}

func scrape(t *testing.T, n *gt.Node) string {
	t.Helper()
	response, err := gt.Fetch(http.MethodGet, metricsURL(n), nil, "")
	if err != nil || response.Status != http.StatusOK {
		t.Fatalf("scrape: %d, %v", response.Status, err)
	}
	return string(response.Body)
}

// awaitMetric waits until a series has a value from least to most.
func awaitMetric(t *testing.T, n *gt.Node, series string, least, most float64) {
	t.Helper()
	line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`)
	testenv.Eventually(t, series+" to reach its value", func() bool {
		found := line.FindStringSubmatch(scrape(t, n))
		if found == nil {
			return false
		}
		value, _ := strconv.ParseFloat(found[1], 64)
		return least <= value && value <= most
	})
}
