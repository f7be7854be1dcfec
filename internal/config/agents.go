package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/turnway/turnway/internal/agent"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
)

func (c *Config) checkAgents() error {
	seen := map[string]int{}
	catalog := agent.Catalog{Roles: c.ChatRoles()}
	if c.backends != nil {
		catalog.Tools = c.backends.Tools
	}
	for i, a := range c.Agents {
		path := fmt.Sprintf("agents[%d]", i)
		if err := cmp.Or(a.Validate(catalog), checkKnowledge(a.Knowledge)); err != nil {
			return strictjson.Under(path, err)
		}
		if first, repeated := seen[a.ID]; repeated {
			return fault.At(path+".id", "%s is also the id of agents[%d]", a.ID, first)
		}
		seen[a.ID] = i
	}
	return nil
}

func (c *Config) checkCRM() error {
	if c.backends == nil {
		return nil
	}
	return c.backends.CheckCRM(c.CRM.Rest, c.Agents)
}

func checkKnowledge(paths []string) error {
	for i, path := range paths {
		_, err := os.Stat(path)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return fault.At(fmt.Sprintf("knowledge[%d]", i),
				"cannot read %q: %v (paths are relative to the config file)", path, pathErr.Err)
		}
	}
	return nil
}
