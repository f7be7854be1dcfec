package config

import (
	"fmt"
	"strings"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

// MCP holds the settings of /mcp.
type MCP struct {
	// AllowedOrigins lists the other sites whose pages may call it.
	AllowedOrigins []string `json:"allowedOrigins"`
}

func (m MCP) check() error {
	for i, origin := range m.AllowedOrigins {
		path := fmt.Sprintf("mcp.allowedOrigins[%d]", i)
		if strings.Contains(origin, "*") {
			return fault.At(path, "cannot have a wildcard, as MCP requires a check of the origin; "+
				"list each one, such as http://localhost:6274")
		}
		if err := agent.CheckOrigin(path, origin); err != nil {
			return err
		}
	}
	return nil
}
