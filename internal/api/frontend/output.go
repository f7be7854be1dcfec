package frontend

import (
	"cmp"
	"encoding/json"
	"net/url"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/tools"
)

// A Status is how a request left its session. No protocol has a place of its own for it.
type Status struct {
	SessionID string `json:"sessionId"`
	Seq       int64  `json:"seq"`
	State     string `json:"state"`
	HandledBy string `json:"handledBy"`
	// TurnID and Outcome are empty if no turn answered.
	TurnID  string `json:"turnId,omitempty"`
	Outcome string `json:"outcome,omitempty"`
}

// StatusOf returns the Status of a result.
func StatusOf(result follow.Result) Status {
	return Status{
		SessionID: result.SessionID,
		Seq:       result.History.Seq,
		State:     result.State,
		HandledBy: result.HandledBy,
		TurnID:    result.TurnID,
		Outcome:   result.Outcome,
	}
}

// A Command is a follow.Command as clients get it.
type Command struct {
	CallID string          `json:"callId"`
	Name   string          `json:"name"`
	Args   json.RawMessage `json:"args"`
}

// A Source is a document or a page that a reply drew on.
type Source struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// URL is an http or https URL, or empty.
	URL string `json:"url,omitempty"`
}

// Sources lists each document once, however many of its passages the model was given.
func Sources(passages []session.Source) []Source {
	var sources []Source
	listed := map[string]bool{}
	for _, passage := range passages {
		source := Source{
			ID:    cmp.Or(passage.DocumentID, passage.URL, passage.Title),
			Title: cmp.Or(passage.Title, passage.Document, passage.URL),
		}
		link, err := url.Parse(passage.URL)
		if err == nil && (link.Scheme == "http" || link.Scheme == "https") {
			source.URL = passage.URL
		}
		if !listed[source.ID] {
			listed[source.ID] = true
			sources = append(sources, source)
		}
	}
	return sources
}

// ToolOutput returns a result's output, which is {} for a caller who may not see it.
func ToolOutput(result follow.ToolResult) json.RawMessage {
	if len(result.Output) == 0 {
		return json.RawMessage("{}")
	}
	return result.Output
}

// ToolError returns why a call failed, or "" if it did not or the caller may not know.
func ToolError(result follow.ToolResult) string {
	switch {
	case result.Declined && result.Status == "":
		return "the call was declined and did not run"
	case result.Status == "", result.Status == tools.StatusOK, result.Status == tools.StatusSkipped:
		return ""
	}
	var output struct {
		Error string `json:"error"`
	}
	_ = jsonx.Unmarshal(result.Output, &output) // any other output is given whole
	return cmp.Or(output.Error, string(result.Output), result.Status)
}
