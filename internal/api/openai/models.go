package openai

import (
	"context"
	"net/http"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// A model is an agent that the caller may use.
type model struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	// Created is always 0, as an agent has no date.
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelOf(a *agent.Agent) model { return model{ID: a.ID, Object: "model", OwnedBy: a.Account} }

func (h *handler) listModels(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	agents, err := h.Turns.Agents.List(r.Context(), caller.Account)
	if err != nil {
		return err
	}
	models := []model{}
	for _, a := range agents {
		if caller.RoleIn(a) != access.None {
			models = append(models, modelOf(a))
		}
	}
	writeJSON(w, map[string]any{"object": "list", "data": models})
	return nil
}

func (h *handler) getModel(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	a, err := h.findAgent(r.Context(), caller, r.PathValue("model"))
	if err != nil {
		return err
	}
	writeJSON(w, modelOf(a))
	return nil
}

func (h *handler) findAgent(ctx context.Context, caller *access.Caller, id string) (*agent.Agent, error) {
	a, err := h.Turns.Guard.Agent(ctx, caller, id, access.Viewer)
	if fault.Is(err, fault.NotFound) {
		const format = "there is no model %.100q; a model is an agent's id, and GET /v1/models lists those that you may use"
		return nil, fault.New(fault.NotFound, format, id).With(detailPath, "model")
	}
	return a, err
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(jsonx.Must(value)) // a client that has left needs no answer
}
