package config

import (
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/models"
)

func (c *Config) checkModels() error {
	roles, err := models.NewRoles(c.Models, struct{ models.Provider }{}) // never called
	if err == nil {
		roles.Close()
	}
	return err
}

// ChatRoles lists the model roles that an agent may name.
func (c *Config) ChatRoles() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Models)), func(role string) bool { return role == models.EmbeddingsRole })
}
