package config

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/models"
)

// offers yields each tool of the agents with each role that may be offered it,
// fallbacks included. Paths start at "agents".
func (c *Config) offers() iter.Seq[agent.Offer] {
	return func(yield func(agent.Offer) bool) {
		for i, a := range c.Agents {
			for _, offer := range a.Offers() {
				offer.Path = fmt.Sprintf("agents[%d].%s", i, offer.Path)
				for ; offer.Role != ""; offer.Role = c.Models[offer.Role].Fallback {
					if !yield(offer) {
						return
					}
				}
			}
		}
	}
}

// OffersTools reports whether an agent of the file gives this role tools of its own.
func (c *Config) OffersTools(role string) bool {
	for offer := range c.offers() {
		if offer.Role == role {
			return true
		}
	}
	return false
}

// CheckAgainstProviders returns the first tool schema that its provider is known to refuse,
// and warnings of what may fail. Load does not call it, as one tool must not keep a server
// from starting.
func (c *Config) CheckAgainstProviders(roles *models.Roles) (warnings []string, err error) {
	warnings, err = c.checkSchemas(roles)
	if err != nil {
		return nil, c.from.locate(err)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Models)) {
		if advisor, ok := roles.Advisor(name); ok && advisor.Warning() != "" {
			warnings = append(warnings, "models."+name+advisor.Warning())
		}
	}
	for i, a := range c.Agents {
		for _, unused := range a.UnusedByRemote() {
			warnings = append(warnings, fmt.Sprintf("agents[%d].%s: %s", i, unused.Path, unused.Message))
		}
	}
	return warnings, nil
}

func (c *Config) checkSchemas(roles *models.Roles) (warnings []string, err error) {
	for offer := range c.offers() {
		advisor, ok := roles.Advisor(offer.Role)
		if !ok {
			continue
		}
		certain, why := advisor.CheckSchema(offer.Tool.Parameters)
		if why == nil {
			continue
		}

		path := offer.Path + ".parameters"
		if certain {
			kind := c.Models[offer.Role].Kind()
			return nil, fault.At(path, "models.%s (%s) will refuse this schema: %v", offer.Role, kind, why)
		}
		warning := fmt.Sprintf("%s: OpenAI refuses this schema, and so may the server of models.%s: %v", path, offer.Role, why)
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings, nil
}
