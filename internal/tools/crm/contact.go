package crm

import (
	"cmp"
	"maps"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	maxLabel        = 100 // characters in a tag or in a field's name
	maxLine         = 254
	maxValue        = 2000
	maxTags         = 100
	maxContactBytes = 24 << 10
)

var phoneNumber = regexp.MustCompile(`^\+?[0-9 ()./-]*[0-9][0-9 ()./-]*( ?(x|ext\.?) ?[0-9]+)?$`)

// A Contact is a person whom agents talk to.
type Contact struct {
	ID          string      `json:"id"`
	Name        string      `json:"name"`
	Company     string      `json:"company"`
	Email       string      `json:"email"`
	Phone       string      `json:"phone"`
	Source      string      `json:"source"`
	Attribution Attribution `json:"attribution"`
	Tags        []string    `json:"tags"`
	// Fields holds strings, numbers and booleans.
	Fields    map[string]any `json:"fields"`
	Sandbox   bool           `json:"sandbox,omitempty"`
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
}

// Attribution says which advertisement brought a contact.
type Attribution struct {
	Campaign string `json:"campaign,omitempty"`
	Adset    string `json:"adset,omitempty"`
	Creative string `json:"creative,omitempty"`
}

// Values holds the contact's fields, built-in and custom, and its tags, by name.
func (c Contact) Values() map[string]any {
	values := map[string]any{"id": c.ID}
	maps.Copy(values, c.Fields)
	for name, value := range c.builtIn() {
		values[name] = *value
	}
	tags := []any{}
	for _, tag := range c.Tags {
		tags = append(tags, tag)
	}
	values["tags"] = tags
	return values
}

func (c *Contact) builtIn() map[string]*string {
	return map[string]*string{
		"name":     &c.Name,
		"company":  &c.Company,
		"email":    &c.Email,
		"phone":    &c.Phone,
		"source":   &c.Source,
		"campaign": &c.Attribution.Campaign,
		"adset":    &c.Attribution.Adset,
		"creative": &c.Attribution.Creative,
	}
}

// fieldName is the name under which a field is kept: a built-in one is known in any case.
func (c *Contact) fieldName(name string) string {
	name = oneLine(name)
	if lower := strings.ToLower(name); c.builtIn()[lower] != nil || lower == "id" || lower == "tags" {
		return lower
	}
	return name
}

// set changes one field; nil clears it.
func (c *Contact) set(name string, value any) error {
	name = c.fieldName(name)
	target := c.builtIn()[name]
	switch {
	case name == "" || name == "id" || name == "tags" || utf8.RuneCountInString(name) > maxLabel:
		return fault.At("field", "a field's name has 1 to %d characters, and is not id or tags", maxLabel)
	case target == nil && value == nil:
		delete(c.Fields, name)
		return nil
	case target == nil:
		c.Fields[name] = value
		return nil
	}

	line, isText := value.(string)
	if number, ok := value.(float64); ok {
		line = strconv.FormatFloat(number, 'f', -1, 64)
	} else if !isText && value != nil {
		return fault.At(name, "must be text")
	}
	*target = oneLine(line)
	return checkBuiltIn(name, *target)
}

func checkBuiltIn(name, value string) error {
	switch {
	case value == "":
	case utf8.RuneCountInString(value) > maxLine:
		return fault.At(name, "is longer than %d characters", maxLine)
	case name == "phone" && !phoneNumber.MatchString(value):
		return fault.At(name, "%q is not a phone number, such as +1 555 0100", value)
	case name == "email":
		if parsed, err := mail.ParseAddress(value); err != nil || parsed.Address != value {
			return fault.At(name, "%q is not one email address, such as ada@example.com", value)
		}
	}
	return nil
}

func (c *Contact) addTags(tags []string) error {
	for _, tag := range tags {
		tag = oneLine(tag)
		if tag == "" || utf8.RuneCountInString(tag) > maxLabel {
			return fault.At("tags", "a tag has 1 to %d characters", maxLabel)
		}
		if !slices.Contains(c.Tags, tag) {
			c.Tags = append(c.Tags, tag)
		}
		if len(c.Tags) > maxTags {
			return fault.At("tags", "a contact has at most %d; remove some first", maxTags)
		}
	}
	return nil
}

func (c *Contact) removeTags(tags []string) {
	for _, tag := range tags {
		i := slices.Index(c.Tags, oneLine(tag))
		if i >= 0 {
			c.Tags = slices.Delete(c.Tags, i, i+1)
		}
	}
}

func (c *Contact) checkSize() error {
	if len(jsonx.Must(c)) > maxContactBytes {
		return fault.New(fault.TooLarge, "a contact holds at most %d KiB; clear some of its fields first", maxContactBytes>>10)
	}
	return nil
}

// oneLine makes each run of spaces and control characters one space.
func oneLine(text string) string {
	blank := func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), blank), " ")
}

// fillIfEmpty sets a built-in field to text from a channel, which is shortened rather than refused.
func fillIfEmpty(field *string, text string) (changed bool) {
	runes := []rune(oneLine(text))
	before := *field
	*field = cmp.Or(before, string(runes[:min(len(runes), maxLine)]))
	return *field != before
}
