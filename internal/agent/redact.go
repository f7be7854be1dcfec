package agent

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/tools"
)

var (
	// secretParameter matches a query parameter whose name suggests a secret.
	secretParameter = regexp.MustCompile(`(?i)([?&][^=&]*(?:key|token|secret|sig|pass|pwd|auth|code|credential|jwt)[^=&]*=)([^&#]+)`)
	userInfo        = regexp.MustCompile(`^([^/]*//)([^/?#]*)@`)
)

// Redacted returns a copy to show to editors: each secret is a Mask, and the
// server's file paths are left out.
func (a *Agent) Redacted() *Agent {
	shown := *a
	shown.Knowledge = nil
	shown.FromEnvironment = nil
	if shown.VisitorSecret != "" {
		shown.VisitorSecret = Mask
	}
	shown.Remote = a.maskedRemote()
	shown.Tools = a.maskTools(a.Tools)
	shown.Profiles = maps.Clone(a.Profiles)
	for name, profile := range a.Profiles {
		if tools := profileTools(profile); tools != nil {
			shown.Profiles[name] = setProfileTools(profile, a.maskTools(tools))
		}
	}
	return &shown
}

func (a *Agent) maskTools(tools []tools.Definition) []tools.Definition {
	tools = slices.Clone(tools)
	for i := range tools {
		t := &tools[i]
		t.URL = a.maskURL(t.URL)
		t.Headers = maskHeaders(t.Headers)
	}
	return tools
}

func (a *Agent) maskedRemote() *Remote {
	if a.Remote == nil {
		return nil
	}
	masked := *a.Remote
	masked.URL = a.maskURL(masked.URL)
	masked.Headers = maskHeaders(masked.Headers)
	return &masked
}

func maskHeaders(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name := range headers {
		headers[name] = Mask
	}
	return headers
}

func (a *Agent) maskURL(address string) string {
	if a.FromEnvironment[address] {
		return Origin(address) + "/" + Mask
	}
	address = userInfo.ReplaceAllString(address, "${1}"+Mask+"@")
	return secretParameter.ReplaceAllString(address, "${1}"+Mask)
}

// unmaskQuery puts stored's secret parameters in place of address's masks.
func unmaskQuery(address, stored string) string {
	values := urlSecrets(stored)
	return secretParameter.ReplaceAllStringFunc(address, func(parameter string) string {
		name, masked := strings.CutSuffix(parameter, Mask)
		if value, known := values[name[1:]]; masked && known {
			return name + value
		}
		return parameter
	})
}

// profileTools gives nil for a profile with no tools, or one that Validate refuses.
func profileTools(profile json.RawMessage) []tools.Definition {
	var part Agent
	if strictjson.Decode(profile, &part) != nil {
		return nil
	}
	return part.Tools
}

func setProfileTools(profile json.RawMessage, tools []tools.Definition) json.RawMessage {
	p := patch{}
	_ = json.Unmarshal(profile, &p) // profileTools has read it
	p["tools"] = jsonx.Must(tools)
	return jsonx.Must(p)
}
