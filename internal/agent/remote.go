package agent

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// The protocols that a remote agent may speak.
const (
	ProtocolAGUI   = "ag-ui"
	ProtocolAISDK  = "ai-sdk"
	ProtocolOpenAI = "openai"
)

const (
	defaultRemoteTimeout = 2 * time.Minute
	// maxRemoteTimeout is as long as a turn may take.
	maxRemoteTimeout = 10 * time.Minute
)

// A Remote is an agent on another server.
type Remote struct {
	Protocol string `json:"protocol"`
	// URL is the whole endpoint.
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"` // secret
	// Model is sent to an openai endpoint.
	Model string `json:"model,omitempty"`
	// Retry says that a run is safe to repeat.
	Retry   bool           `json:"retry,omitempty"`
	Timeout jsonx.Duration `json:"timeout,omitempty"`
	// VisitorMayConfirm lets the session's owner decide the agent's approvals.
	VisitorMayConfirm bool `json:"visitorMayConfirm,omitempty"`

	// Trusted marks a definition from the operator's own file, whose URL the
	// egress guard lets through. No JSON can set it.
	Trusted bool `json:"-"`
}

// MaxSilence is how long the agent may send nothing.
func (r *Remote) MaxSilence() time.Duration {
	return cmp.Or(time.Duration(r.Timeout), defaultRemoteTimeout)
}

// TakesContext reports whether the protocol can carry Turnway's instructions, passages and tools.
func (r *Remote) TakesContext() bool { return r.Protocol == ProtocolAGUI }

// ReadsRefusalsFromHistory reports whether an approval that was refused needs no run of its own.
func (r *Remote) ReadsRefusalsFromHistory() bool { return r.Protocol != ProtocolAGUI }

// AsTrusted returns a copy that is marked as trusted, or nil for nil.
func (r *Remote) AsTrusted() *Remote {
	if r == nil {
		return nil
	}
	marked := *r
	marked.Trusted = true
	return &marked
}

func (r *Remote) validate() error {
	switch {
	case r.Protocol == "":
		return fault.At("protocol", "is required: %s, %s or %s", ProtocolAGUI, ProtocolAISDK, ProtocolOpenAI)
	case len(r.Model) > maxNameBytes:
		return fault.At("model", "is longer than %d bytes", maxNameBytes)
	case r.MaxSilence() > maxRemoteTimeout:
		return fault.At("timeout", "must be at most %v, which is as long as a turn may take", maxRemoteTimeout)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		if strings.HasPrefix(strings.ToLower(name), "turnway-") {
			return fault.At("headers."+name, "is set by the server")
		}
	}
	return cmp.Or(
		oneOf("protocol", r.Protocol, ProtocolAGUI, ProtocolAISDK, ProtocolOpenAI),
		egress.CheckEndpoint(r.URL, r.Headers),
	)
}

// UnusedByRemote warns of each part of the definition that its remote agent is never given.
func (a *Agent) UnusedByRemote() (warnings []Warning) {
	if a.Remote == nil {
		return nil
	}
	if a.Remote.Model != "" && a.Remote.Protocol != ProtocolOpenAI {
		warnings = append(warnings, Warning{Path: "remote.model", Message: "is not used, as only the openai protocol sends it"})
	}
	if a.Remote.TakesContext() {
		return warnings
	}

	given := map[string]bool{"instructions": a.Instructions != "", "knowledge": len(a.Knowledge) > 0, "tools": len(a.Tools) > 0}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] {
			warnings = append(warnings, Warning{Path: key, Message: "is not used, as only an ag-ui agent can be given it"})
		}
	}
	return warnings
}
