package form

import (
	"net/mail"
	"net/url"
	"slices"
	"time"

	"github.com/turnway/turnway/internal/base/decimal"
)

// A format is the fixed form of a field type's text.
type format struct {
	name    string
	matches func(string) bool
}

// formats is keyed by field type.
var formats = map[string]format{
	"email":  {name: "an email address", matches: isEmail},
	"url":    {name: "a URL", matches: isURL},
	"number": {name: "a number", matches: decimal.Valid},
	"date":   {name: "a date such as 2026-01-31", matches: matchesLayout(time.DateOnly)},
	"time":   {name: "a time such as 14:30", matches: matchesLayout("15:04", time.TimeOnly)},
	"datetime-local": {
		name:    "a date and time such as 2026-01-31T14:30",
		matches: matchesLayout("2006-01-02T15:04", "2006-01-02T15:04:05"),
	},
}

func isEmail(s string) bool {
	address, err := mail.ParseAddress(s)
	return err == nil && address.Address == s
}

func isURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Scheme != "" && u.Host != ""
}

func matchesLayout(layouts ...string) func(string) bool {
	return func(s string) bool {
		return slices.ContainsFunc(layouts, func(layout string) bool {
			_, err := time.Parse(layout, s)
			return err == nil
		})
	}
}
