package limit

import "github.com/turnway/turnway/internal/base/fault"

// CheckDepth refuses JSON whose arrays and objects nest past RequestDepth. It
// leaves every other fault to the decoder.
func (c Config) CheckDepth(data []byte) error {
	if c.RequestDepth == 0 {
		return nil
	}
	depth := 0
	quoted := false
	for i := 0; i < len(data); i++ {
		b := data[i]
		switch {
		case b == '"':
			quoted = !quoted
		case b == '\\':
			i++
		case quoted:
		case b == '}' || b == ']':
			depth--
		case b == '{' || b == '[':
			depth++
			if depth > c.RequestDepth {
				return fault.New(fault.InvalidRequest,
					"the request is nested more than %d levels deep (limits.requestDepth)", c.RequestDepth).
					With(fault.DetailLimit, "limits.requestDepth")
			}
		}
	}
	return nil
}
