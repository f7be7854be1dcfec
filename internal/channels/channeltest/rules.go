package channeltest

import (
	"errors"
	"fmt"
	"regexp"
	"unicode/utf16"
)

// Patterns that several services' rules use.
var (
	E164   = regexp.MustCompile(`^\+\d{5,15}$`)
	WebURL = regexp.MustCompile(`(?i)^https?://\S+$`)
)

// Length counts UTF-16 units, which is the strictest way that a service counts characters.
func Length(text string) int {
	return len(utf16.Encode([]rune(text)))
}

// A Checker collects the rules that a request breaks.
type Checker struct {
	faults []error
}

// Require notes a fault unless ok is true.
func (c *Checker) Require(ok bool, format string, args ...any) {
	if !ok {
		c.faults = append(c.faults, fmt.Errorf(format, args...))
	}
}

// Err returns all the faults, or nil if there are none.
func (c *Checker) Err() error {
	return errors.Join(c.faults...)
}
