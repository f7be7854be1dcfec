package form

import (
	"errors"
	"fmt"
	"math"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/turnway/turnway/uiengine"
)

// formats holds the field types whose text has a fixed form.
var formats = map[string]struct {
	name string
	fits func(string) bool
}{
	"email": {"an email address", func(s string) bool {
		address, err := mail.ParseAddress(s)
		return err == nil && address.Address == s
	}},
	"url": {"a URL", func(s string) bool {
		u, err := url.Parse(s)
		return err == nil && u.Scheme != "" && u.Host != ""
	}},
	"number": {"a number", func(s string) bool {
		n, err := strconv.ParseFloat(s, 64)
		return err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	}},
	"date":           {"a date such as 2026-01-31", fitsLayout(time.DateOnly)},
	"time":           {"a time such as 14:30", fitsLayout("15:04", time.TimeOnly)},
	"datetime-local": {"a date and time such as 2026-01-31T14:30", fitsLayout("2006-01-02T15:04", "2006-01-02T15:04:05")},
}

func fitsLayout(layouts ...string) func(string) bool {
	return func(s string) bool {
		return slices.ContainsFunc(layouts, func(layout string) bool {
			_, err := time.Parse(layout, s)
			return err == nil
		})
	}
}

// check returns a value as text, "" if it was left empty. Its errors follow the
// field's label and never quote the value, which may be a password.
func check(f uiengine.Field, value any) (string, error) {
	list, several := value.([]any)
	if !several {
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
	if f.Required && (text == "" || f.Type == "checkbox" && text == "false") {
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
	if format, fixed := formats[f.Type]; fixed && !format.fits(text) {
		return "", fmt.Errorf("must be %s", format.name)
	}
	closed := len(f.Options) > 0 && (f.Type == "select" || f.Type == "radio" || f.Type == "checkbox")
	if closed && !slices.ContainsFunc(f.Options, func(o uiengine.Option) bool { return o.Value == text }) {
		return "", errors.New("must be the value of one of its options")
	}
	if f.Validation == nil || f.Type == "file" {
		return text, nil
	}
	if err = checkLimits(f, text); err != nil && f.Validation.ErrorMessage != "" {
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
	if pattern, err := regexp.Compile("^(?:" + v.Pattern + ")$"); err == nil && !pattern.MatchString(text) {
		return errors.New("does not match its pattern")
	}
	return nil
}
