package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

const (
	openAPI  = "openapi.yaml"
	asyncAPI = "asyncapi.yaml"
)

// A specs holds the two files of docs/, which all traffic of this package is
// checked against, and records which of their parts that traffic has shown.
type specs struct {
	files map[string]gjson.Result
	// operations gives the pattern of each route's paths.
	operations map[string]*regexp.Regexp

	mu       sync.Mutex
	compiler *jsonschema.Compiler
	schemas  map[string]*jsonschema.Schema
	shown    map[string]bool
}

var spec *specs

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func loadSpecs() (*specs, error) {
	s := &specs{
		files: map[string]gjson.Result{}, operations: map[string]*regexp.Regexp{},
		compiler: jsonschema.NewCompiler(), schemas: map[string]*jsonschema.Schema{}, shown: map[string]bool{},
	}
	s.compiler.AssertFormat()
	for _, name := range []string{openAPI, asyncAPI} {
		data, err := os.ReadFile("../../../../docs/" + name)
		if err != nil {
			return nil, err
		}
		var parsed object
		if err := yaml.Unmarshal(data, &parsed); err != nil {
			return nil, err
		}
		data, err = json.Marshal(parsed)
		if err != nil {
			return nil, err
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		s.files[name] = gjson.ParseBytes(data)
		forbidUnlisted(document, false)
		if err := s.compiler.AddResource("file:///"+name, document); err != nil {
			return nil, err
		}
	}
	for path, item := range s.files[openAPI].Get("paths").Map() {
		for method := range item.Map() {
			if method != "parameters" {
				method = strings.ToUpper(method) + " "
				s.operations[method+path] = regexp.MustCompile("^" + method + pathParameter.ReplaceAllString(path, "[^/]+") + "$")
			}
		}
	}
	return s, nil
}

// forbidUnlisted closes the schemas, which are published open, so that a member
// which the server sends and the files lack fails a test. whole says that node
// describes a whole value, and is not one part of an allOf.
func forbidUnlisted(node any, whole bool) {
	switch node := node.(type) {
	case []any:
		for _, part := range node {
			forbidUnlisted(part, false)
		}
	case object:
		for key, child := range node {
			if members, ok := child.(object); ok && key == "properties" {
				for _, member := range members {
					forbidUnlisted(member, true)
				}
			} else {
				forbidUnlisted(child, key == "items" || key == "schema" || key == "payload")
			}
		}
		if whole && (node["$ref"] != nil || node["properties"] != nil || node["oneOf"] != nil) {
			node["unevaluatedProperties"] = false
		}
	}
}

// A place is a value within one of the files.
type place struct {
	file, pointer string
	gjson.Result
}

// find walks down from a file's root, and follows the references that it meets on its way.
func (s *specs) find(file string, keys ...string) place {
	p := place{file: file, Result: s.files[file]}
	for _, key := range keys {
		if ref := p.Get(`\$ref`); ref.Exists() {
			p = s.find(file, strings.Split(ref.Str, "/")[1:]...)
		}
		p.Result = p.Get(gjson.Escape(key))
		p.pointer += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
	}
	return p
}

func (s *specs) validate(t *testing.T, p place, value gt.JSON) {
	t.Helper()
	if !p.Exists() {
		t.Errorf("%s has no %s, for %.300s", p.file, p.pointer, value)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	location := "file:///" + p.file + "#" + p.pointer
	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(string(value)))
	if err == nil && s.schemas[location] == nil {
		s.schemas[location], err = s.compiler.Compile(location)
	}
	if err == nil {
		err = s.schemas[location].Validate(instance)
	}
	if err != nil {
		t.Errorf("%.1500s\n%.1500v", value, err)
	}
}

func (s *specs) show(part string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown[part] = true
}

// checkFrame checks a frame of /interact or /watch against the message with its name.
func (s *specs) checkFrame(t *testing.T, path, name string, frame gt.JSON) {
	t.Helper()
	s.validate(t, s.find(asyncAPI, "channels", path[1:], "messages", name, "payload"), frame)
	s.show(path + " " + name)
	s.show("event " + frame.Text("event.type"))
	if name == "chunk" && frame.Get("ui_engine") == "true" {
		s.validate(t, s.find(asyncAPI, "components", "schemas", "History", "items"), gt.JSON(frame.Text("chunk")))
	}
}

func (s *specs) checkEvent(t *testing.T, event gt.JSON) {
	t.Helper()
	s.validate(t, s.find(openAPI, "components", "schemas", "EventPage", "properties", "data", "items"), event)
	s.show("event " + event.Type())
}

// checkCall checks a response, and the request's body if it was an object that the server took.
func (s *specs) checkCall(t *testing.T, route string, body any, r gt.Response) {
	t.Helper()
	route, _, _ = strings.Cut(route, "?")
	operation := ""
	for name, pattern := range s.operations {
		if pattern.MatchString(route) {
			operation = name
		}
	}
	if operation == "" {
		t.Errorf("%s has no route for %s", openAPI, route)
		return
	}
	method, path, _ := strings.Cut(operation, " ")
	find := func(keys ...string) place {
		return s.find(openAPI, append([]string{"paths", path, strings.ToLower(method)}, keys...)...)
	}
	status := strconv.Itoa(r.Status)
	if r.Status < 300 {
		s.show(operation)
		if _, isObject := body.(object); isObject {
			s.validate(t, find("requestBody", "content", "application/json", "schema"), asJSON(body))
		}
	} else if !find("responses", status).Exists() {
		status = status[:1] + "XX"
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch content := find("responses", status, "content").Map(); {
	case mediaType == "application/json":
		s.validate(t, find("responses", status, "content", mediaType, "schema"), r.Body)
	case !find("responses", status).Exists(), r.Body != "" && !content[mediaType].Exists() && !content["*/*"].Exists():
		t.Errorf("%s has no response %s of type %q to %s", openAPI, status, mediaType, operation)
	}
}

// unshown lists the routes, frames and events that are documented and that no test has seen.
func (s *specs) unshown() []string {
	parts := slices.Collect(maps.Keys(s.operations))
	for name, channel := range s.files[asyncAPI].Get("channels").Map() {
		for message := range channel.Get("messages").Map() {
			parts = append(parts, "/"+name+" "+message)
		}
	}
	for _, name := range s.files[asyncAPI].Get("components.schemas.Event.oneOf.#.properties.type.const").Array() {
		parts = append(parts, "event "+name.Str)
	}
	slices.Sort(parts)
	return slices.DeleteFunc(parts, func(part string) bool { return s.shown[part] })
}

// asJSON passes a gt.JSON through as it is, valid or not.
func asJSON(value any) gt.JSON {
	if raw, ok := value.(gt.JSON); ok || value == nil {
		return raw
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return gt.JSON(data)
}
