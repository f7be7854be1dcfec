//go:build unix

package ops

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gt "github.com/turnway/turnway/internal/gatewaytest"
	"github.com/turnway/turnway/internal/jsonx"
	"github.com/turnway/turnway/internal/model"
	"github.com/turnway/turnway/internal/model/modeltest"
	"github.com/turnway/turnway/internal/testenv"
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
		url, redis := testenv.StartPostgres(t).NewDatabase(t), testenv.StartRedis(t)
		doctor(t, object{"database": url, "redis": redis.URL()}, 0, "not used yet", "ok    redis: it answers")
		if made := column(t, connect(t, url), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`); len(made) > 0 {
			t.Errorf("doctor made %v", made)
		}
		execute(t, url, `CREATE ROLE guest LOGIN`)
		doctor(t, object{"database": strings.Replace(url, "turnway@", "guest@", 1)}, 1, "GRANT CREATE")
		doctor(t, object{"database": strings.Replace(url, "turnway@", "nobody:"+password+"@", 1)}, 1, "Check the user and password")
		doctor(t, object{"database": strings.Replace(url, "/test", "/missing", 1)}, 1, "createdb")
		doctor(t, object{"database": url + "&default_transaction_read_only=on"}, 1, "not at a replica")
		doctor(t, object{"database": "postgres://u:" + password + "@" + freeAddress(t) + "/d", "redis": "redis://:" + password + "@" + freeAddress(t)},
			1, "Start PostgreSQL", "Start Redis", "2 of 3 checks failed")

		gt.Start(t, gt.Setup{Database: url, Redis: redis.URL(), Config: object{"secretKey": password}})
		doctor(t, object{"database": url, "redis": redis.URL(), "secretKey": password}, 0, "nodes running: 1")
		doctor(t, object{"database": url, "secretKey": password + "?"}, 1, "secretKey is not the one")
		doctor(t, object{"redis": redis.URL()}, 1, "nodes of another database")
		redis.Do(t, "ACL", "SETUSER", "deaf", "on", ">"+password, "&turnway:*", "+subscribe", "+ping", "+pubsub|channels")
		doctor(t, object{"redis": "redis://deaf:" + password + "@" + redis.Addr()}, 1, "NOPERM", "+publish")
		doctor(t, object{"redis": "redis://deaf:wrong@" + redis.Addr()}, 1, "WRONGPASS")
	})

	t.Run("models", func(t *testing.T) {
		good, bad := modeltest.Start(t), modeltest.Start(t)
		doctor(t, object{"models": object{"default": good.Config(), "other": good.AnthropicConfig(), "embeddings": good.Config()}}, 0,
			"ok    model default", "ok    model other", "ok    model embeddings")
		if len(good.Requests()) != 2 || len(good.Embedded()) != 1 {
			t.Errorf("%d chat requests and %d embeddings, want one for each role", len(good.Requests()), len(good.Embedded()))
		}
		bad.Script(modeltest.Status(401, "Incorrect API key provided: "+modeltest.APIKey))
		bad.FailEmbeddings(404)
		covered := bad.Config()
		covered.Fallback = "spare"
		doctor(t, object{"models": object{
			"default": covered, "spare": good.Config(), "embeddings": bad.Config(), "local": model.Config{BaseURL: "http://" + freeAddress(t), Model: "m"},
		}}, 1, "Set models.default.apiKey", "under models.embeddings", "correct models.local.baseUrl", "ok    model spare", "3 of 6 checks failed")
	})
}
