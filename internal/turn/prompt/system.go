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

func (s System) text(valueTokens int) string {
	parts := s.instructions(valueTokens)
	if s.Format != "" {
		parts = append(parts, s.Format)
	}
	return strings.Join(append(parts, tagsNotice), "\n\n")
}

// ForRemote returns the instructions alone, for an agent that has a system prompt of its own.
func (s System) ForRemote() string {
	text := strings.Join(s.instructions(unlimited), "\n\n")
	if strings.Contains(text, "<untrusted ") {
		text += "\n\n" + untrustedNotice
	}
	return text
}

// instructions fills in the placeholders, and clips each untrusted value to valueTokens.
func (s System) instructions(valueTokens int) (parts []string) {
	render := func(name string, v Variable) string {
		if v.Trusted {
			return textOf(v.Value)
		}
		if s.hidesInputs {
			return "(left out)"
		}
		return untrustedInput(name, clip(textOf(v.Value), valueTokens, valueClipped))
	}

	for _, text := range s.Instructions {
		if text != "" {
			parts = append(parts, s.Variables.replace(text, render))
		}
	}
	return parts
}
