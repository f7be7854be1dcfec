package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// WithProfile applies one of base's own profiles.
func (r *Registry) WithProfile(base *Agent, name string) (*Agent, error) {
	if _, ok := base.Profiles[name]; !ok {
		known := "none"
		if len(base.Profiles) > 0 {
			known = strings.Join(slices.Sorted(maps.Keys(base.Profiles)), ", ")
		}
		return nil, fault.At("agentProfileId", "agent %s has no profile %.80q; it has %s", base.ID, name, known)
	}

	next, err := base.withProfile(name)
	if err == nil {
		err = next.checkBehaviour(r.catalog)
	}
	if err != nil {
		return nil, strictjson.Under(strictjson.Join("profiles", name), err)
	}
	return next.withDefaults(), nil
}

func (a *Agent) withProfile(name string) (*Agent, error) {
	if !isObject(a.Profiles[name]) {
		return nil, fault.New(fault.InvalidRequest, "must be an object: a part of a definition")
	}
	p, err := parsePatch(a.Profiles[name])
	if err != nil {
		return nil, err
	}
	for _, key := range append([]string{"profiles", "remote"}, pinnedKeys...) {
		if p.has(key) {
			return nil, fault.At(key, "a profile cannot change this; set it on the agent")
		}
	}

	base := *a
	base.Profiles = nil
	next, err := p.applyTo(&base, strictjson.Decode)
	if err != nil {
		return nil, err
	}
	next.Profiles = a.Profiles
	if a.ReadOnly && p.has("tools") {
		next.Tools = trusted(next.Tools)
	}
	return next, nil
}
