package form

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/turnway/turnway/uiengine"
)

// check returns a value as text, "" if it was left empty. Its errors follow the
// field's label and never quote the value, which may be a password.
func check(f uiengine.Field, value any) (string, error) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	} else if f.Type != "checkbox" && f.Type != "file" {
		return "", errors.New("takes one value, not a list")
	}

	var texts []string
	for _, one := range list {
		text, err := checkOne(f, one)
		if err != nil {
			return "", err
		}
		if text != "" {
			texts = append(texts, text)
		}
	}

	text := strings.Join(texts, ", ")
	unchecked := f.Type == "checkbox" && text == "false"
	if f.Required && (text == "" || unchecked) {
		return "", errors.New("is required")
	}
	return text, nil
}

func checkOne(f uiengine.Field, value any) (text string, err error) {
	switch v := value.(type) {
	case nil:
	case string:
		text = v
		if f.Type != "password" {
			text = strings.TrimSpace(v)
		}
	case float64:
		text = strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		if f.Type == "checkbox" {
			return strconv.FormatBool(v), nil
		}
		text = strconv.FormatBool(v)
	default:
		return "", errors.New("must be text, a number or a boolean")
	}
	if text == "" {
		return "", nil
	}

	if format, ok := formats[f.Type]; ok && !format.matches(text) {
		return "", fmt.Errorf("must be %s", format.name)
	}
	hasOptions := len(f.Options) > 0 && (f.Type == "select" || f.Type == "radio" || f.Type == "checkbox")
	isChosen := func(o uiengine.Option) bool { return o.Value == text }
	if hasOptions && !slices.ContainsFunc(f.Options, isChosen) {
		return "", errors.New("must be the value of one of its options")
	}

	if f.Validation == nil || f.Type == "file" {
		return text, nil
	}
	err = checkLimits(f, text)
	if err != nil && f.Validation.ErrorMessage != "" {
		err = fmt.Errorf("%w: %s", err, f.Validation.ErrorMessage)
	}
	return text, err
}

func checkLimits(f uiengine.Field, text string) error {
	v := f.Validation
	length := utf8.RuneCountInString(text)
	number, _ := strconv.ParseFloat(text, 64)
	switch {
	case v.MinLength != nil && length < *v.MinLength:
		return fmt.Errorf("needs at least %d characters", *v.MinLength)
	case v.MaxLength != nil && length > *v.MaxLength:
		return fmt.Errorf("takes at most %d characters", *v.MaxLength)
	case f.Type == "number" && v.Min != nil && number < *v.Min:
		return fmt.Errorf("must be at least %v", *v.Min)
	case f.Type == "number" && v.Max != nil && number > *v.Max:
		return fmt.Errorf("must be at most %v", *v.Max)
	case v.Pattern == "":
		return nil
	}

	// A pattern that only browsers can read is left to them.
	pattern, err := regexp.Compile("^(?:" + v.Pattern + ")$")
	if err == nil && !pattern.MatchString(text) {
		return errors.New("does not match its pattern")
	}
	return nil
}
