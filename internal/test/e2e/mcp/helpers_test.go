package mcp_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

type (
	object = gt.Object
	list   = []any
)

const shopToken = "shop-token-0123456789"

// A fixture is a gateway with a shop's API and a mail server on loopback. Its client is ana's.
type fixture struct {
	*client
	node  *gt.Node
	setup gt.Setup
	model *modeltest.Server
	// shop and mail hold what those services received.
	shop *recorder
	mail *recorder
}

type recorder struct {
	mu    sync.Mutex
	items []string
}

func (r *recorder) add(item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *recorder) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.items
}

// hangUp, in an email, makes the server take it and not answer.
const hangUp = "hang-up"

type mailSession struct {
	inbox *recorder
	conn  *smtp.Conn
}

func (mailSession) Reset()                               {}
func (mailSession) Logout() error                        { return nil }
func (mailSession) Mail(string, *smtp.MailOptions) error { return nil }
func (mailSession) Rcpt(string, *smtp.RcptOptions) error { return nil }

func (m mailSession) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	m.inbox.add(string(data))
	if strings.Contains(string(data), hangUp) {
		return m.conn.Conn().Close()
	}
	return err
}

var (
	nativeReads  = []string{"knowledge_search", "lookup_contact_field", "check_availability"}
	nativeWrites = []string{
		"add_tag", "remove_tag", "set_contact_field", "register_lead_source", "create_opportunity", "move_stage",
		"send_email", "schedule_meeting", "book_meeting", "transfer_to_human",
	}
)

func salesAgent(shopURL string) object {
	order := object{"type": "object", "properties": object{"id": object{"type": "string"}}, "required": list{"id"}}
	tools := list{
		object{"name": "find_order", "type": "function", "method": "GET", "url": shopURL + "/orders/{id}", "parameters": order},
		object{
			"name":       "refund",
			"type":       "action",
			"url":        shopURL + "/refunds",
			"parameters": order,
			"headers":    object{"Authorization": "Bearer " + shopToken},
		},
		object{"name": "open_page", "type": "command"},
	}
	for _, name := range nativeReads {
		tools = append(tools, object{"name": name, "type": "function", "native": name})
	}
	for _, name := range nativeWrites {
		tools = append(tools, object{"name": name, "type": "action", "native": name})
	}
	return object{
		"id":           "sales",
		"name":         "Sales",
		"instructions": "You sell to {userName}.",
		"greeting":     "Welcome!",
		"tools":        tools,
		"knowledge":    list{knowledgeFolder},
		"sharing":      object{"viewers": list{"vic"}},
		"maxSteps":     20,
		"crm":          object{"transferTo": "team", "bookWith": "team", "schedulingLink": "https://cal.example/sales"},
	}
}

func TestMain(m *testing.M) {
	testenv.Parallelism(6)
	m.Run()
}

func edge(to, condition string) object { return object{"nodeId": to, "condition": condition} }

// outreachAgent is a flow that needs no model.
var outreachAgent = object{"id": "outreach", "nodes": list{
	object{"id": "start", "type": "start", "tags": list{"lead"}, "childrenNodes": list{edge("tag", "")}},
	object{
		"id":            "tag",
		"type":          "action",
		"native":        "add_tag",
		"args":          object{"tags": list{"contacted"}},
		"childrenNodes": list{edge("ask", "")},
	},
	object{
		"id":            "ask",
		"type":          "wait",
		"message":       "Interested, {userName}?",
		"timeout":       "24h",
		"childrenNodes": list{edge("person", "reply"), edge("bye", "timeout")},
	},
	object{"id": "person", "type": "handoff", "message": "A colleague will join."},
	object{"id": "bye", "type": "end", "message": "Goodbye."},
}}

// newFixture starts a node. Each change edits its setup first.
func newFixture(t *testing.T, changes ...func(*gt.Setup)) *fixture {
	f := &fixture{model: modeltest.Start(t), shop: &recorder{}, mail: &recorder{}}
	shop := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		f.shop.add(r.Method + " " + r.URL.Path)
		fmt.Fprint(rw, `{"state":"shipped"}`)
	}))
	t.Cleanup(shop.Close)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	mailServer := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		return mailSession{inbox: f.mail, conn: c}, nil
	}))
	go mailServer.Serve(listener) //nolint:errcheck // it ends with its listener

	everything := object{"admin": true, "scopes": keys.AllScopes()}
	f.setup = gt.Setup{Model: f.model, Database: testenv.SQLitePath(t), Config: object{
		"keys": list{
			gt.User("ana", everything),
			gt.User("bo", everything),
			gt.User("eve", everything, object{"account": "rival"}),
			gt.User("unscoped", object{"admin": true}),
			gt.User("vic", object{"scopes": keys.AllScopes()}),
		},
		"agents": list{
			salesAgent(shop.URL),
			outreachAgent,
			object{"id": "rich", "uiEngine": true},
			object{"id": "texter", "channel": "sms"},
		},
		"crm": object{
			"sellers": list{
				object{"id": "sam", "timezone": "Europe/Berlin"},
				object{"id": "tess", "timezone": "America/New_York"},
			},
			"sectors": list{object{"id": "team", "sellers": list{"sam", "tess"}}},
			"smtp":    object{"host": "127.0.0.1", "port": listener.Addr().(*net.TCPAddr).Port, "from": "hello@shop.example"},
		},
	}}

	for _, change := range changes {
		change(&f.setup)
	}
	f.node = gt.Start(t, f.setup)
	f.client = connect(t, f.node, "ana")
	return f
}

var knowledgeFolder, _ = filepath.Abs("testdata/knowledge")

func (f *fixture) as(user string) *client { return connect(f.t, f.node, user) }

func (f *fixture) database() *db.DB { return testenv.OpenDB(f.t, f.setup.Database) }

// dump is every row of the contacts' and the sessions' tables.
func (f *fixture) dump() string {
	var all strings.Builder
	database := f.database()
	tables := []string{
		"contacts", "opportunities", "calendars", "rotations", "assignments", "slots", "meetings",
		"sessions", "events", "event_tags",
	}
	for _, table := range tables {
		must(f.t, database.Rows(f.t.Context(), "SELECT * FROM "+table+" ORDER BY 1, 2", nil, func(rows *sql.Rows) error {
			columns, _ := rows.Columns()
			cells := make([]any, len(columns))
			for i := range cells {
				cells[i] = new(sql.NullString)
			}
			err := rows.Scan(cells...)
			fmt.Fprintln(&all, table, encode(cells))
			return err
		}))
	}
	return all.String()
}

// A client is the official one, with a user's key.
type client struct {
	*sdk.ClientSession
	t *testing.T
}

type bearer string

func (key bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(key))
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(node *gt.Node, key string) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint:   node.URL + "/mcp",
		HTTPClient: &http.Client{Transport: bearer(key)},
	}
}

func connect(t *testing.T, node *gt.Node, user string) *client {
	return connectOver(t, overHTTP(node, gt.KeyOf(user)), nil)
}

func connectOver(t *testing.T, transport sdk.Transport, options *sdk.ClientSessionOptions) *client {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, options)
	must(t, err)
	t.Cleanup(func() { session.Close() })
	return &client{ClientSession: session, t: t}
}

// try returns a result or an error, having checked that its two forms agree.
func (c *client) try(name string, args object) gt.JSON {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		c.t.Errorf("%s: %v", name, err)
		return ""
	}

	text := gt.JSON(result.Content[0].(*sdk.TextContent).Text)
	var decoded any
	if json.Unmarshal([]byte(text), &decoded) != nil || !reflect.DeepEqual(decoded, result.StructuredContent) {
		c.t.Errorf("%s: the text %s is not the structured content %v", name, text, result.StructuredContent)
	}

	hasError := text.Text("error.code") != "" && text.Text("error.message") != ""
	onlyError := hasError && len(decoded.(object)) == 1
	if onlyError != result.IsError {
		c.t.Errorf("%s: isError is %v for %s", name, result.IsError, text)
	}
	return text
}

func (c *client) call(name string, args object) gt.JSON {
	c.t.Helper()
	result := c.try(name, args)
	if result == "" || strings.HasPrefix(string(result), `{"error":`) {
		c.t.Fatalf("%s: %s", name, result)
	}
	return result
}

func (c *client) refuses(code, name string, args object) gt.JSON {
	c.t.Helper()
	result := c.try(name, args)
	if result.Text("error.code") != code {
		c.t.Errorf("%s %s: %s, want %s", name, encode(args), result, code)
	}
	return result.Get("error")
}

func (c *client) startChat(agent string, tags ...string) string {
	c.t.Helper()
	lead := object{"name": "Lia", "tag_ids": tags}
	return c.call("agents_chat_start", object{"agent_id": agent, "lead_simulation": lead}).Text("session_id")
}

func (c *client) say(chat, message string) gt.JSON {
	c.t.Helper()
	return c.call("agents_chat_send", object{"session_id": chat, "message": message})
}

func (c *client) signal(chat, event string) gt.JSON {
	c.t.Helper()
	return c.call("agents_chat_send", object{"session_id": chat, "event": event})
}

// has takes pairs of a path and the JSON that is expected there.
func has(t *testing.T, got gt.JSON, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if value := got.Get(pairs[i]); string(value) != pairs[i+1] {
			t.Errorf("%s is %s, want %s, in %s", pairs[i], value, pairs[i+1], got)
		}
	}
}

func contains[T ~string](t *testing.T, got T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(got), part) {
			t.Errorf("%q is not in: %s", part, got)
		}
	}
}

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
