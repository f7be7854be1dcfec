package agent

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/tools"
)

// pinnedKeys say whose an agent is, who reaches it, which files it reads, what it
// may spend and whom it books with. No profile or overlay changes them.
var pinnedKeys = []string{
	"id", "account", "owner", "sharing", "markings", "public", "allowedOrigins", "visitorSecret",
	"knowledge", "dailyTokens", "crm",
}

// aliases are other clients' names for keys of a definition.
var aliases = map[string]string{"vg_instructions": "instructions", "vg_enableUIEngine": "uiEngine"}

// HasID returns the `ID` of a request's agentData, without which it is no override.
func HasID(agentData json.RawMessage) (id string, ok bool) {
	var members patch
	if json.Unmarshal(agentData, &members) != nil || json.Unmarshal(members["ID"], &id) != nil {
		return "", false
	}
	return id, id != ""
}

// Overlay lays a request's agentData over base, for one turn. With a nil base
// it is a whole definition, private to this user. Unknown keys, nulls and the
// keys that control access are ignored, but a null `remote` lets the model answer.
func (r *Registry) Overlay(base *Agent, agentData json.RawMessage, account, user string) (*Agent, error) {
	next, err := r.overlay(base, agentData, account, user)
	return next, strictjson.Under("agentData", err)
}

func (r *Registry) overlay(base *Agent, agentData json.RawMessage, account, user string) (*Agent, error) {
	p, err := parsePatch(agentData)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(p, func(key string, value json.RawMessage) bool {
		return isNull(value) && key != "remote" || slices.Contains(pinnedKeys, key)
	})
	for alias, key := range aliases {
		if p.has(alias) && !p.has(key) {
			p[key] = p[alias]
		}
	}

	if err := p.checkNumbers(); err != nil {
		return nil, err
	}

	check := (*Agent).checkBehaviour
	if base == nil {
		check = (*Agent).Validate
		id, _ := HasID(agentData)
		base = &Agent{ID: id, Account: account, Owner: user}
	} else {
		delete(p, "profiles") // the config file's profiles are trusted
	}

	next, err := p.applyTo(base, strictjson.DecodeKnown)
	if err != nil {
		return nil, err
	}
	secrets := inheritance{from: base, forOneTurn: true}
	if err := secrets.applyToEndpoints(next, p); err != nil {
		return nil, err
	}
	if err := check(next, r.catalog); err != nil {
		return nil, err
	}
	return next.withDefaults(), nil
}

// trusted returns a copy of the tools, each marked as trusted.
func trusted(defs []tools.Definition) []tools.Definition {
	defs = slices.Clone(defs)
	for i := range defs {
		defs[i].Trusted = true
	}
	return defs
}
