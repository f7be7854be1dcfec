package tools

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/turnway/turnway/internal/base/fault"
)

// RequestHandoff is the tool with which a model asks for a person. No
// definition may take its name.
const RequestHandoff = "request_handoff"

const (
	modeAuto    = "auto"
	modeConfirm = "confirm"

	maxTools   = 128 // as many as providers accept in one request
	maxName    = 64
	maxHeaders = 32
	maxTimeout = 10 * time.Minute
)

var (
	validName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

	// typeFields lists the fields that only some types take.
	typeFields = map[string][]string{
		TypeObjectQuery: {"collection"},
		TypeFunction:    {"parameters", "url", "method", "headers", "native"},
		TypeAction:      {"parameters", "url", "method", "headers", "native"},
		TypeConnectors:  {"url", "headers", "read"},
		TypeCommand:     {"parameters"},
	}
	typeMethods = map[string][]string{
		TypeFunction: {http.MethodGet, http.MethodPost},
		TypeAction:   {http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete},
	}
	ownHeaders = []string{"Connection", "Content-Length", "Host", "Idempotency-Key", "Transfer-Encoding", "Upgrade"}
)

// Validate checks an agent's tools against its collections. The error gives
// the path of the first fault, and never a secret.
func Validate(defs []Definition, objects map[string][]map[string]any) error {
	if len(defs) > maxTools {
		return fault.At("tools", "there are %d; an agent takes at most %d", len(defs), maxTools)
	}
	taken := map[string]int{}
	for i, def := range defs {
		at := func(field, format string, args ...any) error {
			return fault.At(fmt.Sprintf("tools[%d].%s", i, field), format, args...)
		}
		if err := def.validate(at, objects); err != nil {
			return err
		}
		for _, key := range [][2]string{{"name", def.Name}, {"id", def.ID}} {
			if other, ok := taken[key[1]]; ok && other != i && key[1] != "" {
				return at(key[0], "%q is already the name or id of tools[%d]", key[1], other)
			}
			taken[key[1]] = i
		}
	}
	return nil
}

// A faultAt makes the error for a field of the definition being checked.
type faultAt func(field, format string, args ...any) error

func (d Definition) validate(at faultAt, objects map[string][]map[string]any) error {
	switch {
	case !validName.MatchString(d.Name):
		return at("name", "give 1 to %d letters, digits, _ or -", maxName)
	case d.Name == RequestHandoff:
		return at("name", "%s is built in; choose another name", RequestHandoff)
	case typeFields[d.Type] == nil:
		return at("type", "%q is not one of %s", d.Type, keyList(typeFields))
	case d.Mode != "" && d.Mode != modeAuto && d.Mode != modeConfirm:
		return at("mode", "%q is not auto or confirm", d.Mode)
	case d.Mode == modeAuto && d.Type == TypeConnectors:
		return at("mode", "a connector's writes always wait for review; leave mode out, and list its read-only actions under read")
	case d.Mode == modeAuto && d.writes():
		return at("mode", "a tool of type %s is a write and always waits for review; leave mode out or set it to confirm", d.Type)
	case time.Duration(d.Timeout) > maxTimeout:
		return at("timeout", "may be at most %s", maxTimeout)
	}
	for _, field := range d.givenFields() {
		if !slices.Contains(typeFields[d.Type], field) {
			return at(field, "a tool of type %s does not take it", d.Type)
		}
		if d.Native != "" && field != "native" && field != "parameters" {
			return at(field, "a native tool makes no HTTP call; give either native or url")
		}
	}
	if _, err := compile(objectSchema(d.Parameters)); err != nil {
		return at("parameters", "%v", err)
	}
	switch {
	case d.Type == TypeCommand:
		return nil
	case d.Type == TypeObjectQuery:
		return d.validateCollection(at, objects)
	case d.Native == "":
		return d.validateHTTP(at)
	case !IsNative(d.Native):
		return at("native", "%q is not one of %s", d.Native, keyList(nativeWrites))
	case nativeWrites[d.Native] && !d.writes():
		return at("type", "%s is a write, so its type must be action", d.Native)
	}
	return nil
}

func (d Definition) writes() bool { return d.Type == TypeAction || d.Type == TypeCommand }

func (d Definition) givenFields() []string {
	given := map[string]bool{
		"parameters": !absent(d.Parameters), "url": d.URL != "", "method": d.Method != "", "headers": len(d.Headers) > 0,
		"native": d.Native != "", "collection": d.Collection != "", "read": len(d.Read) > 0,
	}
	maps.DeleteFunc(given, func(_ string, is bool) bool { return !is })
	return slices.Sorted(maps.Keys(given))
}

func (d Definition) validateCollection(at faultAt, objects map[string][]map[string]any) error {
	name, _, err := d.collection(objects)
	if err != nil {
		return at("collection", "%v", err)
	}
	if _, err := compile(querySchema(objects[name])); err != nil {
		return at("collection", "the rows of %q have too many different fields: %v", name, err)
	}
	return nil
}

func (d Definition) validateHTTP(at faultAt) error {
	if d.URL == "" {
		return at("url", "is required")
	}
	if len(d.URL) > maxTokenBytes {
		return at("url", "is longer than %d bytes", maxTokenBytes)
	}
	if len(d.Headers) > maxHeaders {
		return at("headers", "there are %d; a tool takes at most %d", len(d.Headers), maxHeaders)
	}
	if _, err := Origin(d.URL); err != nil {
		return at("url", "%v", err)
	}
	declared := declaredProperties(d.Parameters)
	for _, match := range placeholder.FindAllStringSubmatch(d.URL, -1) {
		if !slices.Contains(declared, match[1]) {
			return at("url", "%s is not one of the properties in parameters", match[0])
		}
	}
	if methods := typeMethods[d.Type]; methods != nil && !slices.Contains(methods, d.method()) {
		return at("method", "a tool of type %s takes %s; a call that changes something is an action", d.Type, strings.Join(methods, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return at("headers", "a name holds a space, a colon or another character that HTTP forbids; write each as Name: value")
		case slices.Contains(ownHeaders, http.CanonicalHeaderKey(name)):
			return at("headers."+name, "is set by the server")
		case len(d.Headers[name]) > maxTokenBytes:
			return at("headers."+name, "is longer than %d bytes", maxTokenBytes)
		case !httpguts.ValidHeaderFieldValue(strings.TrimSpace(d.Headers[name])):
			return at("headers."+name, "holds a line break or a control character")
		}
	}
	return nil
}

func keyList[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
