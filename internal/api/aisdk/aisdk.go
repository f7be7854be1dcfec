// Package aisdk speaks the AI SDK's UI message stream, as its useChat reads it. It reads
// the request and writes the chunks; packages frontend and follow do the rest.
package aisdk

import (
	"net/http"

	"github.com/turnway/turnway/internal/api/frontend"
)

// Path starts the path of every route.
const Path = "/ai-sdk/"

// Handler serves every path under Path.
func Handler(service *frontend.Service) http.Handler {
	return service.Handler(frontend.Protocol{Path: Path, NewStream: newStream, Messages: messagesOf})
}
