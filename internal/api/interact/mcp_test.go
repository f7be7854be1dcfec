package interact_test

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/base/strictjson"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func mcpInputs(t *testing.T) gt.JSON {
	node := gt.Start(t, gt.Setup{Config: gt.Object{"keys": []any{gt.User("ana")}}})
	response, err := gt.Fetch(http.MethodPost, node.URL+"/mcp", http.Header{
		"Authorization": {"Bearer " + gt.KeyOf("ana")},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	if err != nil {
		t.Fatal(err)
	}
	return response.Body.Get(`result.tools.#(name=="interact_with_agent").inputSchema`)
}

func TestTheMCPToolListsEveryFieldOfTheRequest(t *testing.T) {
	notOverMCP := []string{"token", "patches"}
	onlyOverMCP := []string{"timeoutMs", "raw"}
	schema := mcpInputs(t)
	fields := strictjson.Fields(reflect.TypeFor[interact.Request]())
	for name, field := range fields {
		if !slices.Contains(notOverMCP, name) {
			compareField(t, name, field.Type, schema.Get("properties."+name))
		}
	}
	for _, key := range schema.List("properties.@keys") {
		name := key.Text("@this")
		_, isRead := fields[name]
		if !isRead && !slices.Contains(onlyOverMCP, name) {
			t.Errorf("the tool lists %s, which /interact does not read", name)
		}
	}
}

// compareField checks a field's type, and its members if the schema lists any.
func compareField(t *testing.T, path string, field reflect.Type, schema gt.JSON) {
	if schema == "" {
		t.Errorf("the tool does not list %s; add it to interactRequest in package mcp", path)
		return
	}
	if field.Kind() == reflect.Pointer {
		field = field.Elem()
	}
	if field == reflect.TypeFor[json.RawMessage]() {
		return // an editors' field, which has no type until it is read
	}
	want := map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer",
		reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}[field.Kind()]
	if schema.Text("type") != want {
		t.Errorf("the type of %s is %s, want %s", path, schema.Get("type"), want)
	}
	if field.Kind() == reflect.Struct && schema.Get("properties") != "" {
		for name, member := range strictjson.Fields(field) {
			compareField(t, path+"."+name, member.Type, schema.Get("properties."+name))
		}
	}
}
