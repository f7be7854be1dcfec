// Package completions is the remote agents' protocol `openai`: an endpoint that takes OpenAI's chat completions.
package completions

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf16"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models/remoteagent"
	"github.com/turnway/turnway/internal/turn/remoterun"
)

// maxInputsBytes keeps the header within what common servers take.
const maxInputsBytes = 7 << 10

// Protocol is a remoteagent.Protocol.
type Protocol struct{}

type body struct {
	Model         string          `json:"model"`
	Messages      []message       `json:"messages"`
	Stream        bool            `json:"stream"`
	StreamOptions map[string]bool `json:"stream_options"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string, or a list of contentParts.
	Content any `json:"content"`
}

type contentPart struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	ImageURL map[string]string `json:"image_url,omitempty"`
}

// Recognizes knows a chunk by its choices.
func (Protocol) Recognizes(event remoteagent.Shape) bool { return event.Choices != nil }

// Encode leaves calls out of the history. The request offers no tools, so a provider would refuse them.
func (Protocol) Encode(to *agent.Remote, r *remoterun.Request, header http.Header) []byte {
	setHeaders(header, r)
	request := body{
		Model:         cmp.Or(to.Model, r.Caller.AgentID),
		Stream:        true,
		StreamOptions: map[string]bool{"include_usage": true},
	}
	for _, m := range r.Messages {
		switch text := m.Text(); {
		case len(m.Images) > 0:
			request.Messages = append(request.Messages, message{Role: m.Role, Content: withImages(text, m.Images)})
		case text != "":
			request.Messages = append(request.Messages, message{Role: m.Role, Content: text})
		}
	}
	return jsonx.Must(&request)
}

func withImages(text string, images []string) (parts []contentPart) {
	if text != "" {
		parts = append(parts, contentPart{Type: "text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, contentPart{Type: "image_url", ImageURL: map[string]string{"url": image}})
	}
	return parts
}

func setHeaders(header http.Header, r *remoterun.Request) {
	caller := r.Caller
	header.Set("Turnway-Agent-Id", remoteagent.PercentEncode(caller.AgentID))
	header.Set(remoterun.ThreadHeader, r.ThreadID)
	header.Set("Turnway-Channel", remoteagent.PercentEncode(caller.Channel))
	if caller.User != nil {
		header.Set("Turnway-User", asciiJSON(caller.User))
		header.Set("Turnway-User-Id", remoteagent.PercentEncode(caller.User.ID))
	}
	if inputsFit(caller) {
		header.Set("Turnway-Inputs", asciiJSON(caller.Inputs))
	}
	if caller.Preview {
		header.Set("Turnway-Preview", "true")
	}
	if caller.Sandbox {
		header.Set("Turnway-Sandbox", "true")
	}
}

func inputsFit(caller remoterun.Caller) bool { return len(asciiJSON(caller.Inputs)) <= maxInputsBytes }

// asciiJSON encodes a value so that a header can hold it.
func asciiJSON(value any) string {
	var out strings.Builder
	for _, c := range string(jsonx.Must(value)) {
		if c <= '~' {
			out.WriteRune(c)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, c) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
