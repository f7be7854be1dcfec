package prompt

import (
	"strings"
)

// A System holds the parts of a system prompt, which are the same on every turn.
type System struct {
	Instructions []string
	Variables    Variables
	// Format tells the model how to write its reply.
	Format string

	// hidesInputs leaves untrusted values out.
	hidesInputs bool
}

// text clips each untrusted value to valueTokens.
func (s System) text(valueTokens int) string {
	render := func(name string, v Variable) string {
		if v.Trusted {
			return textOf(v.Value)
		}
		if s.hidesInputs {
			return "(left out)"
		}
		return untrustedInput(name, clip(textOf(v.Value), valueTokens, valueClipped))
	}

	var parts []string
	for _, text := range s.Instructions {
		if text != "" {
			parts = append(parts, s.Variables.replace(text, render))
		}
	}
	if s.Format != "" {
		parts = append(parts, s.Format)
	}
	return strings.Join(append(parts, tagsNotice), "\n\n")
}
