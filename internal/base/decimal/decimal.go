// Package decimal reads the numbers that people type, without changing them.
// web/messages/decimal.ts follows the same rule in the browser.
package decimal

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	syntax = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	// codePrefix marks a code or a phone number, whose first characters a float would lose.
	codePrefix = regexp.MustCompile(`^(\+|-?0\d)`)
)

// Valid reports whether text is a decimal number within the range of a float64.
func Valid(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && syntax.MatchString(text)
}

// Value returns text as a float64 if that loses nothing. Otherwise it returns text itself.
func Value(text string) any {
	if !Valid(text) || codePrefix.MatchString(text) {
		return text
	}

	number, _ := strconv.ParseFloat(text, 64)
	// From 2^53 on, a float no longer holds every whole number.
	if !keepsDigits(text, number) || math.Abs(number) >= 1<<53 {
		return text
	}
	return number
}

func keepsDigits(text string, number float64) bool {
	return significantDigits(text) == significantDigits(strconv.FormatFloat(number, 'e', -1, 64))
}

func significantDigits(text string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(text), "e")
	return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
}
