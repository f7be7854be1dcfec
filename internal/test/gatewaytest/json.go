package gatewaytest

import "github.com/tidwall/gjson"

// JSON is a body or a frame. Its methods take gjson paths, such as "metadata.turns.0.from".
type JSON string

// Get returns the value at a path, or "" if there is none.
func (j JSON) Get(path string) JSON { return JSON(gjson.Get(string(j), path).Raw) }

// Text returns the value at a path as a string.
func (j JSON) Text(path string) string { return gjson.Get(string(j), path).String() }

// Int returns the number at a path.
func (j JSON) Int(path string) int { return int(gjson.Get(string(j), path).Int()) }

// List returns the elements of the array at a path.
func (j JSON) List(path string) (elements []JSON) {
	for _, element := range gjson.Get(string(j), path).Array() {
		elements = append(elements, JSON(element.Raw))
	}
	return elements
}

// Type is a frame's or an event's type.
func (j JSON) Type() string { return j.Text("type") }

// OfType keeps the frames or events of one type.
func OfType(all []JSON, name string) (kept []JSON) {
	for _, each := range all {
		if each.Type() == name {
			kept = append(kept, each)
		}
	}
	return kept
}

// Types lists the type of each frame or event.
func Types(all []JSON) []string {
	names := make([]string, len(all))
	for i, each := range all {
		names[i] = each.Type()
	}
	return names
}
