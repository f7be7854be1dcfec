// Package openai speaks OpenAI's chat completions, with an agent as the model. It reads the
// request and writes the reply; packages frontend and follow do the rest.
package openai

import (
	"net/http"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/frontend"
	"github.com/turnway/turnway/internal/base/fault"
)

// Path starts the path of every route.
const Path = "/v1/"

// Handler serves every path under Path.
func Handler(service *frontend.Service) http.Handler {
	h := &handler{Service: service, ServeMux: http.NewServeMux()}
	h.route("GET "+Path+"models", h.listModels)
	h.route("GET "+Path+"models/{model}", h.getModel)
	h.route("POST "+Path+"chat/completions", h.complete)
	h.HandleFunc(Path, func(w http.ResponseWriter, r *http.Request) {
		const format = "there is no route %.20s %.200q; this server has GET /v1/models and POST /v1/chat/completions"
		h.Refuse(w, r, fault.New(fault.NotFound, format, r.Method, r.URL.Path))
	})
	return h
}

type handler struct {
	*frontend.Service
	*http.ServeMux
	locks requestLocks
}

// route serves a pattern to callers with a key. serve returns an error only if it has written nothing.
func (h *handler) route(pattern string, serve func(http.ResponseWriter, *http.Request, *access.Caller) error) {
	h.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		caller, err := h.authenticate(r)
		if err == nil {
			err = serve(w, r, caller)
		}
		if err != nil {
			h.Refuse(w, r, fault.From(err))
		}
	})
}

func (h *handler) authenticate(r *http.Request) (*access.Caller, error) {
	secret, ok := access.Bearer(r.Header.Get("Authorization"))
	if !ok {
		return nil, fault.New(fault.Unauthorized, "send a Turnway API key in the header Authorization: Bearer KEY")
	}
	return h.Turns.Guard.User(r.Context(), secret)
}

// Refuse implements api.Refuser.
func (h *handler) Refuse(w http.ResponseWriter, r *http.Request, refusal *fault.Error) {
	if refusal.Code == fault.Internal {
		h.Logger.Error("request failed", "route", r.Pattern, "error", refusal)
	}
	setErrorHeaders(w.Header(), refusal, isTemporary(refusal))
	w.WriteHeader(refusal.HTTPStatus())
	_, _ = w.Write(errorBody(refusal)) // a client that has left needs no answer
}
