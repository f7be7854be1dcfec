//go:build unix

package ops

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/modeltest"
	"github.com/turnway/turnway/internal/models/remoteagent/remotetest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func doctorFindsFaults(t *testing.T, turnway binary) {
	const password = "never-to-be-printed"
	doctor := func(t *testing.T, config object, status int, texts ...string) {
		t.Helper()
		file := write(t, filepath.Join(t.TempDir(), "turnway.yaml"), jsonx.Must(config))
		output := turnway.expect(t, []string{"doctor", "--config", file}, nil, status, texts...)
		if strings.Contains(output, password) || strings.Contains(output, modeltest.APIKey) {
			t.Errorf("a secret was printed:\n%s", output)
		}
	}

	t.Run("SQLite", func(t *testing.T) {
		path := testenv.SQLitePath(t)
		doctor(t, object{"database": path}, 0, "serve will make it")
		if made, _ := os.ReadDir(filepath.Dir(path)); len(made) > 0 {
			t.Errorf("doctor made %v", made)
		}
		must(t, gt.Start(t, gt.Setup{Database: path}).Gateway.Shutdown(t.Context()))
		execute(t, path, `DELETE FROM schema_versions WHERE version_id > 1`)
		before := read(t, path)
		doctor(t, object{"database": path, "secretKey": password}, 0, "format 1,", "back it up first")
		if !bytes.Equal(read(t, path), before) {
			t.Error("doctor changed the database")
		}
		doctor(t, object{"database": damagedCopy(t, path)}, 1, "damaged", "restore a backup")
		doctor(t, object{"database": path + ".d/turnway.db"}, 1, "Make that folder")
		doctor(t, object{"database": filepath.Dir(path)}, 1, "is a directory")
	})

	t.Run("PostgreSQL and Redis", func(t *testing.T) {
		url := testenv.StartPostgres(t, "fsync=on").NewDatabase(t)
		redis := testenv.StartRedis(t)
		doctor(t, object{"database": url, "redis": redis.URL()}, 0, "not used yet", "ok    redis: it answers")
		if made := column(t, connect(t, url), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`); len(made) > 0 {
			t.Errorf("doctor made %v", made)
		}
		execute(t, url, `CREATE ROLE guest LOGIN`)
		doctor(t, object{"database": strings.Replace(url, "turnway@", "guest@", 1)}, 1, "GRANT CREATE")
		doctor(t, object{"database": strings.Replace(url, "turnway@", "nobody:"+password+"@", 1)}, 1, "Check the user and password")
		doctor(t, object{"database": strings.Replace(url, "/test", "/missing", 1)}, 1, "createdb")
		doctor(t, object{"database": url + "&default_transaction_read_only=on"}, 1, "not at a replica")
		doctor(t, object{"database": testenv.ThroughPgBouncer(t, url, "transaction")}, 0, "not used yet")
		doctor(t, object{"database": testenv.ThroughPgBouncer(t, url, "statement")}, 1, "allows no transactions", "Change pool_mode")
		unreachable := object{
			"database": "postgres://u:" + password + "@" + freeAddress(t) + "/d",
			"redis":    "redis://:" + password + "@" + freeAddress(t),
		}
		doctor(t, unreachable, 1, "Start PostgreSQL", "Start Redis", "2 of 3 checks failed")

		gt.Start(t, gt.Setup{Database: url, Redis: redis.URL(), Config: object{"secretKey": password}})
		doctor(t, object{"database": url, "redis": redis.URL(), "secretKey": password}, 0, "nodes running: 1")
		doctor(t, object{"database": url, "secretKey": password + "?"}, 1, "secretKey is not the one")
		doctor(t, object{"redis": redis.URL()}, 1, "nodes of another database")
		redis.Do(t, "ACL", "SETUSER", "deaf", "on", ">"+password, "&turnway:*", "+subscribe", "+ping", "+pubsub|channels")
		doctor(t, object{"redis": "redis://deaf:" + password + "@" + redis.Addr()}, 1, "NOPERM", "+publish")
		doctor(t, object{"redis": "redis://deaf:wrong@" + redis.Addr()}, 1, "WRONGPASS")
	})

	t.Run("models", func(t *testing.T) {
		good := modeltest.Start(t)
		bad := modeltest.Start(t)
		good.Handle(callsOnce(modeltest.Text("OK")))
		roles := object{
			"default":    good.Config(),
			"new":        good.ResponsesConfig(),
			"other":      good.AnthropicConfig(),
			"embeddings": good.Config(),
		}
		doctor(t, object{"models": roles}, 0,
			"ok    model default: mock-model answers, calls a tool",
			"ok    model new",
			"ok    model other",
			"ok    model embeddings",
		)
		if len(good.Requests()) != 6 || len(good.Embedded()) != 1 {
			t.Errorf("%d chat requests and %d embeddings, want two for each chat role, and one", len(good.Requests()), len(good.Embedded()))
		}
		bad.Script(modeltest.Status(401, "Incorrect API key provided: "+modeltest.APIKey))
		bad.FailEmbeddings(404)
		covered := bad.Config()
		covered.Fallback = "spare"
		doctor(t, object{"models": object{
			"default":    covered,
			"spare":      good.Config(),
			"embeddings": bad.Config(),
			"local":      modeltest.Role{BaseURL: "http://" + freeAddress(t), Model: "m"},
		}}, 1,
			"Set models.default.apiKey",
			"under models.embeddings",
			"correct models.local.baseUrl",
			"ok    model spare",
			"3 of 6 checks failed",
		)
	})

	t.Run("remote agents", func(t *testing.T) { doctorChecksRemoteAgents(t, turnway) })

	t.Run("tool calls", func(t *testing.T) {
		mock := modeltest.Start(t)
		config := object{"models": object{"default": mock.Config()}}
		doctor(t, config, 0, "did not call the tool", "no agent in the file")
		config["agents"] = []object{{"id": "shop", "tools": []object{{"name": "find", "type": "function", "url": "https://shop.example/"}}}}
		doctor(t, config, 1, "did not call the tool", "a model that takes tools")
		for want, reply := range map[string]modeltest.Reply{
			"after a tool's result: mock-model: HTTP 400": modeltest.Status(400, "no"),
			"holds no reply":      modeltest.Raw("data: {\"answer\":\"OK\"}\n\ndata: [DONE]\n\n"),
			"its reply was empty": {},
			`"abort"`:             modeltest.Text("O").EndsWith("abort"),
		} {
			mock.Handle(callsOnce(reply))
			doctor(t, config, 1, want)
		}
		mock.Handle(callsOnce(modeltest.Text("OK")))
		mock.Enforce(modeltest.Rules{Efforts: []string{"none"}})
		doctor(t, config, 0, "reasoning is off while tools are offered")
		if mock.Refused() != 1 {
			t.Errorf("%d refusals", mock.Refused())
		}
	})
}

func doctorChecksRemoteAgents(t *testing.T, turnway binary) {
	remote := remotetest.Start(t, "ag-ui")
	configWith := func(change object) string {
		config := object{"agents": []object{{"id": "shop", "remote": remote.Config(change)}}}
		return write(t, filepath.Join(t.TempDir(), "turnway.yaml"), jsonx.Must(config))
	}
	turnway.expect(t, []string{"doctor", "--config", configWith(nil)}, nil, 0, "ok    agent shop: its server takes connections")
	turnway.expect(t, []string{"doctor", "--config", configWith(object{"url": "http://" + freeAddress(t)})}, nil, 1, "cannot be reached")
	if len(remote.Requests()) > 0 {
		t.Error("doctor made a run without being asked to")
	}

	withRun := func(change object, status int, text string) {
		t.Helper()
		output := turnway.expect(t, []string{"doctor", "--run-remote", "--config", configWith(change)}, nil, status, text)
		if strings.Contains(output, "wrong-token") {
			t.Errorf("a secret was printed:\n%s", output)
		}
	}
	withRun(nil, 0, "it answers over ag-ui")
	if caller := remote.Last().Caller(); caller.Get("preview") != "true" {
		t.Errorf("the trial run does not say that it is one: %s", caller)
	}
	withRun(object{"url": remote.URL + "/more"}, 1, "the whole endpoint")
	withRun(object{"headers": object{"Authorization": "Bearer wrong-token"}}, 1, "check the credentials")
}

// callsOnce is a model that calls the first tool, and gives this reply to its result.
func callsOnce(reply modeltest.Reply) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		if r.LastMessage().Role == model.RoleTool {
			return reply
		}
		return modeltest.Think("hm").Call(r.Tools[0].Name, `{"day":"Monday"}`)
	}
}

func checkKnowsProvidersSchemas(t *testing.T, turnway binary) {
	const (
		either = `{anyOf: [{required: [id]}, {required: [email]}]}`
		list   = `{properties: {ids: {type: array}}}`
		odd    = `{properties: {"$top": {type: integer}}}`
		models = `models:
  openai: {model: m, apiKey: k}
  claude: {provider: anthropic, model: m, apiKey: k}
  local: {model: m, baseUrl: "http://127.0.0.1:1/v1"}
  covered: {model: m, baseUrl: "http://127.0.0.1:1/v1", fallback: claude}
`
	)
	for _, c := range []struct {
		agent, schema string
		status        int
		want          string
	}{
		{"model: openai", either, 1, "line 9: agents[0].tools[0].parameters: models.openai (openai) will refuse this schema: anyOf"},
		{"model: openai", list, 1, "an array has no items"},
		{"model: openai", odd, 0, "is valid"},
		{"model: claude", list, 0, "is valid"},
		{"model: claude", odd, 1, `"$top"`},
		{"model: local", either, 0, "warning"},
		{"model: covered", either, 1, "models.claude"},
		{"model: local\n    profiles: {smart: {model: claude}}", either, 1, "models.claude"},
		{"model: local\n    nodes: [{id: start, type: start, model: claude}]", either, 1, "models.claude"},
	} {
		config := models + "agents:\n  - id: shop\n    " + c.agent +
			"\n    tools: [{name: find, type: function, url: 'https://shop.example/', parameters: " + c.schema + "}]\n"
		file := write(t, filepath.Join(t.TempDir(), "turnway.yaml"), []byte(config))
		turnway.expect(t, []string{"check", "--config", file}, nil, c.status, c.want)
	}
}
