package replyparse

// A Kind is a type of JSON value.
type Kind uint8

// The kinds. An absent value is Null.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// A Value is a piece of a model's JSON. Its methods accept nil, an absent value.
type Value struct {
	kind  Kind
	key   string // in the object that holds it
	text  string // a string's content, or a literal as written
	items []*Value
}

// Kind returns the value's type.
func (v *Value) Kind() Kind {
	if v == nil {
		return Null
	}
	return v.kind
}

// Get returns an object's first member of that name, or nil.
func (v *Value) Get(key string) *Value {
	if v.Kind() == Object {
		for _, member := range v.items {
			if member.key == key {
				return member
			}
		}
	}
	return nil
}

// Items returns an array's elements, or nil.
func (v *Value) Items() []*Value {
	if v.Kind() != Array {
		return nil
	}
	return v.items
}

// Str returns a string's content, or "".
func (v *Value) Str() string {
	if v.Kind() != String {
		return ""
	}
	return v.text
}

// Scalar returns a string's content, a number or boolean as written, or "".
func (v *Value) Scalar() string {
	if v.Kind() == Null {
		return ""
	}
	return v.text
}
