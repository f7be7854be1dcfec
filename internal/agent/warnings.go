package agent

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/tools"
)

// environmentReference matches what the config file would expand.
var environmentReference = regexp.MustCompile(`\$\{[A-Za-z_]\w*(:-[^}]*)?\}`)

// A Warning is about a value that is allowed, but is probably a mistake. It never quotes a secret.
type Warning struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Warnings are for the agent's editors. users are those of its account.
func (a *Agent) Warnings(users keys.Users) []Warning {
	warnings := slices.Concat(
		unknownUsers("sharing.editors", a.Sharing.Editors, users),
		unknownUsers("sharing.viewers", a.Sharing.Viewers, users),
		a.UnusedByRemote(),
	)
	if a.ReadOnly {
		return warnings // the config file's secrets were expanded, and never masked
	}

	warnings = append(warnings, secretWarnings("visitorSecret", a.VisitorSecret)...)
	if a.Remote != nil {
		warnings = append(warnings, endpointWarnings("remote", a.Remote.URL, a.Remote.Headers)...)
	}
	warnings = append(warnings, toolWarnings("tools", a.Tools)...)
	for _, name := range slices.Sorted(maps.Keys(a.Profiles)) {
		path := strictjson.Join("profiles", name) + ".tools"
		warnings = append(warnings, toolWarnings(path, profileTools(a.Profiles[name]))...)
	}
	return warnings
}

func unknownUsers(path string, names []string, users keys.Users) (warnings []Warning) {
	for i, name := range names {
		if !users.Has(name) {
			const message = "no user named %q has a key in this account; whoever gets a key under that name will have access"
			warnings = append(warnings, Warning{Path: fmt.Sprintf("%s[%d]", path, i), Message: fmt.Sprintf(message, name)})
		}
	}
	return warnings
}

func toolWarnings(path string, defs []tools.Definition) (warnings []Warning) {
	for i, def := range defs {
		warnings = append(warnings, endpointWarnings(fmt.Sprintf("%s[%d]", path, i), def.URL, def.Headers)...)
	}
	return warnings
}

func endpointWarnings(path, address string, headers map[string]string) []Warning {
	warnings := secretWarnings(path+".url", address)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		warnings = append(warnings, secretWarnings(strictjson.Join(path+".headers", name), headers[name])...)
	}
	return warnings
}

// secretWarnings finds the mistakes that a Mask would hide from an editor.
func secretWarnings(path, value string) []Warning {
	switch {
	case environmentReference.MatchString(value):
		return []Warning{{Path: path, Message: "holds ${...}, which only the config file expands; enter the value itself"}}
	case asteriskRun.MatchString(value):
		return []Warning{{Path: path, Message: "was saved with asterisks from a mask; enter the value again"}}
	}
	return nil
}
