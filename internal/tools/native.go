package tools

import (
	"context"
	"encoding/json"
)

// Natives runs the actions that are built into the server.
type Natives interface {
	// Spec describes the named action to a model.
	Spec(name string) (description string, parameters json.RawMessage, ok bool)
	// Run checks args against the action's own schema and runs it.
	Run(ctx context.Context, name string, args json.RawMessage, s Scope) Result
	// Shape is a row that has every field of a session's collection.
	Shape(collection string) map[string]any
	// Rows reads a session's collection.
	Rows(ctx context.Context, collection string, s Scope) ([]map[string]any, error)
}

// The collections that a session brings with it.
const (
	CollectionContact       = "contact"
	CollectionOpportunities = "opportunities"
)

// nativeWrites names the native actions, and says which are writes, so that a
// definition can be checked with no Natives at hand.
var nativeWrites = map[string]bool{
	"add_tag":              true,
	"book_meeting":         true,
	"check_availability":   false,
	"create_opportunity":   true,
	"knowledge_search":     false,
	"lookup_contact_field": false,
	"move_stage":           true,
	"register_lead_source": true,
	"remove_tag":           true,
	"schedule_meeting":     true,
	"send_email":           true,
	"set_contact_field":    true,
	"transfer_to_human":    true,
}

// IsNative reports whether name is a native action.
func IsNative(name string) bool {
	_, ok := nativeWrites[name]
	return ok
}

// Native returns the native action as a tool, for a flow's action node.
func (r *Runner) Native(name string) (Tool, bool) {
	def := Definition{Name: name, Type: TypeFunction, Native: name}
	if nativeWrites[name] {
		def.Type = TypeAction
	}
	t, err := r.resolveOne(def, Scope{})
	return t, err == nil && IsNative(name)
}
