package remote

import (
	"regexp"
	"slices"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/tools"
)

// Placeholder matches {name} in a URL.
var Placeholder = regexp.MustCompile(`\{([^{}/]*)\}`)

// Validate checks a definition's URL and headers. An error's path is relative to the definition.
func Validate(def tools.Definition) error {
	if err := egress.CheckEndpoint(def.URL, def.Headers); err != nil {
		return err
	}
	declared := tools.DeclaredProperties(def.Parameters)
	for _, match := range Placeholder.FindAllStringSubmatch(def.URL, -1) {
		if !slices.Contains(declared, match[1]) {
			return fault.At("url", "%s is not one of the properties in parameters", match[0])
		}
	}
	return nil
}
