package mcp_test

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// catalog returns the catalog's tools, having checked that its two addresses agree.
func (c *client) catalog() []gt.JSON {
	listing := c.read("turnway://tool-catalog")
	if c.read("getraze://tool-catalog") != listing {
		c.t.Error("the catalog differs between its two addresses")
	}
	return listing.List("tools")
}

func (c *client) read(uri string) gt.JSON {
	resource, err := c.ReadResource(c.t.Context(), &sdk.ReadResourceParams{URI: uri})
	must(c.t, err)
	if resource.Contents[0].URI != uri {
		c.t.Errorf("%s answers as %s", uri, resource.Contents[0].URI)
	}
	return gt.JSON(resource.Contents[0].Text)
}

func TestTheCatalogListsEveryToolAndTheManualsNameThem(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var manuals string
	for _, page := range []string{"mcp", "crm"} {
		text, err := os.ReadFile("../../../../docs/" + page + ".md")
		must(t, err)
		manuals += string(text)
	}
	for _, version := range []string{"", "2025-03-26", "2025-11-25"} {
		c := connectOver(t, overHTTP(f.node, gt.KeyOf("ana")), &sdk.ClientSessionOptions{ProtocolVersion: version})
		listed, err := c.ListTools(t.Context(), nil)
		must(t, err)
		catalog := c.catalog()
		if len(catalog) != 23 || len(listed.Tools) != len(catalog) {
			t.Fatalf("%d tools in the catalog and %d listed, want 23", len(catalog), len(listed.Tools))
		}
		for _, tool := range catalog {
			has(t, tool, "inputSchema.type", `"object"`)
			if strings.Contains(tool.Text("inputSchema"), `"type":[`) {
				t.Errorf("%s has an argument of several types", tool.Text("name"))
			}
			contains(t, manuals, "`"+tool.Text("name")+"`")
			if !slices.ContainsFunc(listed.Tools, func(l *sdk.Tool) bool { return l.Name == tool.Text("name") }) {
				t.Errorf("%s is not listed", tool.Text("name"))
			}
		}
		c.call("get_ui_engine_spec", nil)
	}
}

func TestEachToolChecksItsKeyAndItsArguments(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	unscoped := f.as("unscoped")
	vic := f.as("vic")
	open := []string{"interact_with_agent", "get_ui_engine_spec", "test_agent_tool", "test_agent_tool_request"}
	forAnyUser := map[string]string{"knowledge_search": "knowledge:read", "agent_transfer_to_human": "conversations:write"}
	for _, tool := range f.catalog() {
		name := tool.Text("name")
		f.refuses("INVALID_REQUEST", name, object{"no_such_argument": 1})
		for _, required := range tool.List("inputSchema.required") {
			f.refuses("INVALID_REQUEST", name, object{})
			f.refuses("INVALID_REQUEST", name, object{required.Text("@this"): 7})
		}
		scope, forAnyone := forAnyUser[name]
		switch {
		case slices.Contains(open, name):
			continue
		case forAnyone:
			vic.refuses("INVALID_REQUEST", name, nil)
		case strings.HasPrefix(name, "agents_chat_") || name == "run_agent_auto_test":
			scope = "agents:run"
			vic.refuses("FORBIDDEN", name, nil)
		default:
			scope = "agent_tools:execute"
			vic.refuses("FORBIDDEN", name, nil)
		}
		has(t, unscoped.refuses("FORBIDDEN", name, nil), "details.scope", encode(scope))
	}
}

func TestRequestsThatAreRefusedWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	post := func(key, body string) gt.Response {
		response, err := gt.Fetch(http.MethodPost, f.node.URL+"/mcp", http.Header{
			"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}, body)
		must(t, err)
		return response
	}
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	made := f.node.Must(t, gt.KeyOf("ana"), "POST /keys", object{"user": "ci"})
	if got := post(made.Text("key"), ping); got.Status != http.StatusOK {
		t.Fatalf("%s gave %+v", made, got)
	}
	f.node.Must(t, gt.KeyOf("ana"), "DELETE /keys/"+made.Text("id"), nil)
	for _, key := range []string{"", "a-wrong-key-0123456789", made.Text("key")} {
		if got := post(key, ping); got.Status != http.StatusUnauthorized || got.Header.Get("WWW-Authenticate") == "" {
			t.Errorf("the key %q gave %+v", key, got)
		}
	}
	has(t, post(gt.KeyOf("ana"), ping+strings.Repeat(" ", 1<<20)).Body, "error.code", `"TOO_LARGE"`)
	if got := post(gt.KeyOf("ana"), `{"jsonrpc":`); got.Status != http.StatusBadRequest {
		t.Errorf("half a request gave %+v", got)
	}
}
