package gateway

import (
	"context"

	"github.com/turnway/turnway/internal/api/agui"
	"github.com/turnway/turnway/internal/api/aisdk"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/api/openai"
)

// openFrontEnds adds the routes that other projects' clients speak.
func (p *parts) openFrontEnds(context.Context) error {
	service := &frontend.Service{Turns: p.turns, Logger: p.logger}
	p.mux.Handle(openai.Path, openai.Handler(service))
	p.mux.Handle(aisdk.Path, aisdk.Handler(service))
	p.mux.Handle(agui.Path, agui.Handler(service))
	return nil
}
