package sanitize

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/sanitize/internal/replyparse"
	"github.com/turnway/turnway/uiengine"
)

var (
	fieldTypes = []string{
		"text", "email", "password", "number", "tel", "url", "textarea",
		"select", "checkbox", "radio", "date", "time", "datetime-local", "file",
	}
	buttonStyles = []string{"primary", "secondary", "success", "warning", "danger"}
)

// The first rule that matches drops the field.
var fieldRules = []struct {
	reason reason
	drops  func(f *uiengine.Field, earlierIDs map[string]bool) bool
}{
	{newRule("field_no_id", "A field has no id."),
		func(f *uiengine.Field, _ map[string]bool) bool { return isBlank(f.ID) }},
	{newRule("field_no_label", "A field has no label."),
		func(f *uiengine.Field, _ map[string]bool) bool { return isBlank(f.Label) }},
	{newRule("field_unknown_type", "A field's type is unknown."),
		func(f *uiengine.Field, _ map[string]bool) bool { return !slices.Contains(fieldTypes, f.Type) }},
	{newRule("field_repeated_id", "An earlier field has this field's id."),
		func(f *uiengine.Field, earlierIDs map[string]bool) bool { return earlierIDs[f.ID] }},
	{newRule("field_bad_options",
		"A select or radio has no options, repeats a value, or has one without a value or label."),
		func(f *uiengine.Field, _ map[string]bool) bool {
			return (f.Type == "select" || f.Type == "radio") && f.Options == nil
		}},
}

func (c *checker) form(v *replyparse.Value, at *path) uiengine.Payload {
	form := &uiengine.Form{
		Title:       v.Get("title").Str(),
		Description: v.Get("description").Str(),
		OnSubmit:    uiengine.OnSubmit{Type: "submit_form", Message: v.Get("onSubmit").Get("message").Str()},
	}
	ids := map[string]bool{}
	for i, item := range v.Get("fields").Items() {
		field := c.field(item, ids, at.element("fields", i))
		if field != nil {
			form.Fields = append(form.Fields, *field)
			ids[field.ID] = true
		}
	}

	if form.Fields == nil {
		c.drop(noFields, at.parent)
		return nil
	}

	button := uiengine.SubmitButton{Label: v.Get("submitButton").Get("label").Str()}
	style := v.Get("submitButton").Get("style").Str()
	if slices.Contains(buttonStyles, style) {
		button.Style = style
	}
	if button != (uiengine.SubmitButton{}) {
		form.SubmitButton = &button
	}
	return form
}

func (c *checker) input(v *replyparse.Value, at *path) uiengine.Payload {
	field := c.field(v.Get("field"), nil, at.member("field"))
	if field == nil {
		c.drop(noFields, at.parent)
		return nil
	}
	input := &uiengine.Input{
		Field:    *field,
		OnSubmit: uiengine.OnSubmit{Type: "submit_input", Message: v.Get("onSubmit").Get("message").Str()},
	}
	onEnter := v.Get("submitOnEnter")
	if onEnter.Kind() == replyparse.Bool {
		input.SubmitOnEnter = new(onEnter.Scalar() == "true")
	}
	return input
}

func (c *checker) field(v *replyparse.Value, earlierIDs map[string]bool, at *path) *uiengine.Field {
	f := &uiengine.Field{
		ID:           stringOrNumber(v.Get("id")),
		Type:         v.Get("type").Str(),
		Label:        stringOrNumber(v.Get("label")),
		Placeholder:  stringOrNumber(v.Get("placeholder")),
		Required:     v.Get("required").Scalar() == "true",
		DefaultValue: defaultValue(v.Get("defaultValue")),
		Options:      options(v.Get("options")),
		Validation:   validation(v.Get("validation")),
	}
	if v.Get("type").Kind() == replyparse.Null {
		f.Type = "text"
	}
	// A default has to equal its option's value, which is a string by now.
	number, ok := f.DefaultValue.(json.Number)
	if ok && f.Options != nil {
		f.DefaultValue = number.String()
	}

	for _, rule := range fieldRules {
		if rule.drops(f, earlierIDs) {
			c.drop(rule.reason, at)
			return nil
		}
	}
	return f
}

// options returns nil unless every option is valid.
func options(v *replyparse.Value) []uiengine.Option {
	var all []uiengine.Option
	values := map[string]bool{}
	for _, item := range v.Items() {
		option := uiengine.Option{Value: stringOrNumber(item.Get("value")), Label: stringOrNumber(item.Get("label"))}
		if isBlank(option.Value) || isBlank(option.Label) || values[option.Value] {
			return nil
		}
		all = append(all, option)
		values[option.Value] = true
	}
	return all
}

func validation(v *replyparse.Value) *uiengine.Validation {
	limits := uiengine.Validation{
		MinLength:    length(v.Get("minLength")),
		MaxLength:    length(v.Get("maxLength")),
		Min:          number(v.Get("min")),
		Max:          number(v.Get("max")),
		Pattern:      v.Get("pattern").Str(),
		ErrorMessage: v.Get("errorMessage").Str(),
	}
	if limits == (uiengine.Validation{}) {
		return nil
	}
	return &limits
}

func defaultValue(v *replyparse.Value) any {
	switch {
	case v.Kind() == replyparse.String:
		return v.Str()
	case v.Kind() == replyparse.Bool:
		return v.Scalar() == "true"
	case number(v) != nil:
		if decimal.IsRounded(json.Number(v.Scalar())) {
			return v.Scalar() // a client would round it
		}
		return json.Number(v.Scalar())
	}
	return nil
}

func stringOrNumber(v *replyparse.Value) string {
	if v.Kind() == replyparse.Bool {
		return ""
	}
	return v.Scalar()
}

// number reads a finite number, also from a string.
func number(v *replyparse.Value) *float64 {
	if v == nil {
		return nil
	}
	n, err := strconv.ParseFloat(v.Scalar(), 64)
	if err != nil || math.IsInf(n, 0) || math.IsNaN(n) {
		return nil
	}
	return &n
}

func length(v *replyparse.Value) *int {
	n := number(v)
	if n == nil || *n < 0 || *n > math.MaxInt32 || *n != math.Trunc(*n) {
		return nil
	}
	return new(int(*n))
}
