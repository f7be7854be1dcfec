//go:build unix

package ops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func firstStepsAreGuided(t *testing.T, turnway binary) {
	turnway.expect(t, []string{"--version"}, nil, 0, "turnway ", " go1.")
	turnway.expect(t, []string{"help"}, nil, 0, "Run the gateway.")
	turnway.expect(t, []string{"help", "keys", "create"}, nil, 0, "--user")

	database := filepath.Join(t.TempDir(), "typo.db")
	turnway.refuses(t, "there is no "+database, "keys", "list", "--database", database)
	turnway.refuses(t, "there is no "+database, "keys", "revoke", "key_1", "--database", database)
	if _, err := os.Stat(database); err == nil {
		t.Error("a refused command made the database")
	}
	create := []string{"keys", "create", "--user", "ana", "--database", database}
	turnway.expect(t, create, nil, 0, "a new database was made")
	if said := turnway.expect(t, create, nil, 0); strings.Contains(said, "new database") {
		t.Errorf("the second key: %s", said)
	}

	file := write(t, filepath.Join(t.TempDir(), "turnway.yaml"), []byte(`models:
  default: {model: m, apiKey: $KEY}
  keyless: {provider: anthropic, model: m}
  local: {model: m, baseUrl: "http://127.0.0.1:1/v1"}
  braced: {model: m, apiKey: "${KEY}"}
`))
	said := turnway.expect(t, []string{"check", "--config", file}, []string{"KEY=k"}, 0,
		"is valid",
		"models.default.apiKey: $NAME",
		"models.keyless: has neither",
	)
	if strings.Count(said, "warning") != 2 {
		t.Errorf("want two warnings: %s", said)
	}
}
