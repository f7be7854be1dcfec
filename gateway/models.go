package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/demo"
)

func (p *parts) openModels(context.Context) (err error) {
	p.models, err = models.NewRoles(p.settings.Models, demo.Model(p.url))
	if err != nil {
		return err
	}
	p.closers = append(p.closers, p.models.Close)
	return nil
}
