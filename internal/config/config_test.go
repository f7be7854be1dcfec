package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/turnway/turnway/internal/builtin"
	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/modeltest"
)

func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TURNWAY_") || strings.HasPrefix(name, "OPENAI_") {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "turnway.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, o config.Options) *config.Config {
	t.Helper()
	o.Backends = builtin.Backends()
	c, err := config.Load(o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// roleOf returns all the keys of a model role.
func roleOf(t *testing.T, c *config.Config, name string) modeltest.Role {
	t.Helper()
	var role modeltest.Role
	if decode := c.Models[name].Rest; decode != nil {
		if err := decode(&role); err != nil {
			t.Fatal(err)
		}
	}
	role.Provider = c.Models[name].Provider
	return role
}

func TestFullFile(t *testing.T) {
	t.Setenv("ANA_KEY", "0123456789abcdef")
	t.Setenv("SHOP_TOKEN", "s3cret")
	c := load(t, config.Options{File: "testdata/full.yaml"})
	a := c.Agents[0]
	fast := roleOf(t, c, "fast")
	for name, pair := range map[string][2]any{
		"database":     {c.Database, filepath.Join("testdata", "turnway.db")},
		"knowledge":    {a.Knowledge, []string{filepath.Join("testdata", "kb")}},
		"publicUrl":    {c.PublicURL, "https://chat.example.com"},
		"interval":     {time.Duration(c.SnapshotInterval), 20 * time.Millisecond},
		"lifted limit": {c.Limits.VisitorTurnsPerMinute, 0},
		"other limit":  {c.Limits.RequestBytes, 1 << 20},
		"key":          {c.Keys[0].Key, "0123456789abcdef"},
		"header":       {a.Tools[0].Headers["Authorization"], "Bearer s3cret"},
		"schema": {
			string(a.Tools[0].Parameters),
			`{"type":"object","properties":{"order":{"type":"string"},"cents":{"type":"integer","minimum":1}},"required":["cents"]}`,
		},
		"instructions": {a.Instructions, "You help {userName} with orders.\nGrüße aus Köln: prices are in ${CURRENCY}.\n"},
		"merged role":  {fast.BaseURL + " " + fast.Model, "http://127.0.0.1:11434/v1 small"},
		"objects":      {a.Objects["orders"][0], map[string]any{"id": "007", "cents": 1250.0, "paid": true, "day": "2026-01-02"}},
		"demo":         {c.Demo, false},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s = %#v, want %#v", name, pair[0], pair[1])
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "agents:\n  - id: a\n    public: true\n    instructions: |\n      Grüße\n      two\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"crlf":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"bom":     "\ufeff" + clean,
		"utf-16":  utf16,
		"markers": "---\n" + clean + "---\n",
		"yes":     strings.Replace(clean, "true", "yes", 1),
		"json":    `{"agents": [{"id": "a", "public": true, "instructions": "Grüße\ntwo\n"}]}`,
	} {
		if a := load(t, config.Options{File: write(t, text)}).Agents[0]; a.Instructions != "Grüße\ntwo\n" || !a.Public {
			t.Errorf("%s: read %+v", name, a)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	bomb := "agents:\n- id: a\n  variables:\n    a: &a [x,x,x,x,x,x,x,x]\n"
	for c := 'b'; c < 'n'; c++ {
		bomb += "    " + string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+",", 8) + "]\n"
	}
	for _, test := range [][2]string{
		{"listen: :1\nlisen: :2", "line 2: lisen: unknown key"},
		{"agents:\n- id: a\n  ui_engine: true", "line 3: agents[0].ui_engine: unknown key; write it as uiEngine"},
		{"limits:\n  sockets: many", "line 2: limits.sockets: must be a whole number"},
		{"limits:\n  sockets: -1", "line 2: limits.sockets: cannot be negative"},
		{"\nsnapshotInterval: 50", "line 2: snapshotInterval: \"50\" is not a duration"},
		{"retention: 30d", "line 1: retention: \"30d\" is not a duration, as the largest unit is the hour; write 720h"},
		{"listen: 8080", "line 1: listen: \"8080\" is not a host and port"},
		{"listen: :1\nlisten: :2", "line 2: listen: is set twice"},
		{"keys:\n- user: a\n  key: ${NO_SUCH_VARIABLE}", "line 3: keys[0].key: the environment variable NO_SUCH_VARIABLE is not set"},
		{"keys:\n- user: a\n  key: short", "line 3: keys[0].key: needs 16"},
		{"agents:\n- id: a\n- id: a", "line 3: agents[1].id"},
		{"agents:\n-\n", "agents[0]: is empty"},
		{"agents:\n  id: a", "line 1: agents: must be a list"},
		{"agents:\n- id: a\n  model: big", "line 3: agents[0].model"},
		{"agents:\n- id: a\n  knowledge: [nowhere]", "line 3: agents[0].knowledge[0]: cannot read"},
		{"agents:\n- id: a\n  tools:\n  - name: t\n    type: action", "line 4: agents[0].tools[0].url"},
		{"models:\n  default:\n    provider: gpt", "line 3: models.default.provider"},
		{
			"models:\n  default:\n    model: m\n    idle_timeout: 1s",
			"line 4: models.default.idle_timeout: unknown key; write it as idleTimeout",
		},
		{"models:\n  default:\n    model: m\n    maxTokens: many", "line 4: models.default.maxTokens: must be a whole number"},
		//nolint:misspell // the key is misspelled on purpose
		{"models:\n  default:\n    provider: demo\n    modle: m", "line 4: models.default.modle: unknown key"},
		{"egress:\n  allow:\n  - a\n  - http://b/", "line 4: egress.allow[1]"},
		{"mcp:\n  allowedOrigins: ['*']", "line 2: mcp.allowedOrigins[0]: cannot have a wildcard"},
		{"mcp:\n  allowedOrigins: [localhost:6274]", "line 2: mcp.allowedOrigins[0]: must be an origin"},
		{"limits:\n\tsockets: 1", "line 2: found character that cannot start any token (not valid YAML; indent with spaces"},
		{"bucket: K\xf6ln", "save the file as UTF-8"},
		{"bucket: a\n---\nlisten: :1", "line 2: a second YAML document"},
		{"```yaml\nbucket: a\n```", "line 1: not valid YAML; remove the ```"},
		{"listen:\u00a0:1\nbucket: a", "line 1: not valid YAML; this line has a no-break space"},
		{"limits:\n\u00a0 sockets: 1\n\u00a0 listen: a", "write it as listen"},
		{"just words", "the top level must be an object"},
		{"limits: &l\n  <<: *l", "an alias that repeats itself"},
		{bomb, "an alias that repeats itself"},
	} {
		_, err := config.Load(config.Options{File: write(t, test[0]), Backends: builtin.Backends()})
		if err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%.60q: %v, want %q", test[0], err, test[1])
		}
	}
}

func TestAVariableIsOnlyEverAValue(t *testing.T) {
	const hostile = "x\"\n  public: true\n# ${HOME}"
	t.Setenv("TEXT", hostile)
	t.Setenv("COUNT", "7")
	file := write(t, `bucket: ${UNSET_BUCKET:-eu}
limits: {sockets: ${COUNT}}
agents:
- id: 1234
  name: ${COUNT}
  greeting: ${TEXT}
# ${UNSET}`)
	c := load(t, config.Options{File: file})
	if a := c.Agents[0]; a.Greeting != hostile || a.Public || a.ID != "1234" || a.Name != "7" || c.Limits.Sockets != 7 || c.Bucket != "eu" {
		t.Errorf("read %+v and %+v", c, a)
	}
}

func TestAProvidersKeysGetTheTypesThatItAsksFor(t *testing.T) {
	t.Setenv("COUNT", "7")
	c := load(t, config.Options{File: write(t, "models: {default: {model: 3.10, apiKey: 1_000, maxTokens: ${COUNT}}}")})
	if got, want := roleOf(t, c, "default"), (modeltest.Role{Model: "3.10", APIKey: "1_000", MaxTokens: 7}); !reflect.DeepEqual(got, want) {
		t.Errorf("role = %+v, want %+v", got, want)
	}
}

func TestFlagsBeatVariablesBeatTheFile(t *testing.T) {
	t.Setenv("TURNWAY_CONFIG", write(t, "listen: :1\nredis: redis://file\nbucket: file"))
	t.Setenv("TURNWAY_LISTEN", ":2")
	t.Setenv("TURNWAY_REDIS", "redis://variable")
	if c := load(t, config.Options{Listen: ":3"}); c.Listen != ":3" || c.Redis != "redis://variable" || c.Bucket != "file" || !c.Demo {
		t.Errorf("read %+v", c)
	}
	t.Setenv("TURNWAY_LISTEN", "nowhere")
	if _, err := config.Load(config.Options{}); err == nil || !strings.HasPrefix(err.Error(), "TURNWAY_LISTEN: ") {
		t.Errorf("a bad variable: %v", err)
	}
}

func TestDefaultModel(t *testing.T) {
	for name, test := range map[string]struct {
		key     string
		options config.Options
		want    modeltest.Role
	}{
		"nothing": {want: modeltest.Role{Provider: "demo"}},
		"a key":   {key: "sk-1", want: modeltest.Role{Provider: "openai", APIKey: "sk-1", Model: models.DefaultOpenAIModel}},
		"flags": {
			options: config.Options{ModelURL: "http://127.0.0.1:1/v1", Model: "m"},
			want:    modeltest.Role{Provider: "openai", BaseURL: "http://127.0.0.1:1/v1", Model: "m"},
		},
		"a file spends no key that it does not name": {
			key:     "sk-1",
			options: config.Options{File: write(t, "")},
			want:    modeltest.Role{Provider: "demo"},
		},
		"a flag over a file": {
			options: config.Options{File: write(t, "models: {default: {provider: anthropic, model: a}}"), Model: "b"},
			want:    modeltest.Role{Provider: "anthropic", Model: "b"},
		},
	} {
		t.Setenv("OPENAI_API_KEY", test.key)
		c := load(t, test.options)
		if got := roleOf(t, c, "default"); !reflect.DeepEqual(got, test.want) || !c.Demo {
			t.Errorf("%s: role = %+v, want %+v", name, got, test.want)
		}
	}
	_, err := config.Load(config.Options{ModelURL: "http://127.0.0.1:1"})
	if err == nil || !strings.Contains(err.Error(), "needs --model") {
		t.Errorf("--model-url alone: %v", err)
	}
}

func TestJSONWithEscapedEmoji(t *testing.T) {
	c := load(t, config.Options{File: write(t, `{"agents": [{"id": "a", "greeting": "\ud83d\uDE00 \\ud83d\\ude00"}]}`)})
	if got, want := c.Agents[0].Greeting, `😀 \ud83d\ude00`; got != want {
		t.Errorf("greeting = %q, want %q", got, want)
	}
}
