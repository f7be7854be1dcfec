// Package agui speaks AG-UI, as its HttpAgent reads it. It reads the request and writes
// the events; packages frontend and follow do the rest.
package agui

import (
	"net/http"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/frontend"
)

// Path starts the path of every route.
const Path = "/ag-ui/"

// uiActivity is the type of the activities that hold UI messages.
const uiActivity = "turnway.ui"

// Handler serves every path under Path.
func Handler(service *frontend.Service) http.Handler {
	return service.Handler(frontend.Protocol{
		Path:      Path,
		NewStream: newStream,
		Messages:  func(history []follow.Message) any { return messagesOf(history) },
	})
}
