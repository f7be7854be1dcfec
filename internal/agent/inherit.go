package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/tools"
)

// An inheritance copies secrets and trust from a stored definition to the one from the
// network that replaces it, wherever they would go to the same place for the same use.
type inheritance struct {
	from *Agent
	// forOneTurn is set for an overlay, which leaves no stored trace and so gets less.
	forOneTurn bool
	// dropped lists the paths of masked headers whose secrets were not passed on.
	dropped []string
}

func (h *inheritance) applyToAgent(next *Agent, p patch) error {
	if err := checkEditedMask("visitorSecret", next.VisitorSecret, h.from.VisitorSecret); err != nil {
		return err
	}
	if next.VisitorSecret == Mask {
		next.VisitorSecret = h.from.VisitorSecret
		if next.VisitorSecret == "" {
			return errNothingStored("visitorSecret")
		}
	}
	if err := h.applyToEndpoints(next, p); err != nil {
		return err
	}

	for _, name := range slices.Sorted(maps.Keys(next.Profiles)) {
		defs := profileTools(next.Profiles[name])
		if defs == nil {
			continue
		}
		path := strictjson.Join("profiles", name) + ".tools"
		if err := h.applyToTools(path, defs, profileTools(h.from.Profiles[name])); err != nil {
			return err
		}
		next.Profiles[name] = setProfileTools(next.Profiles[name], defs)
	}
	return nil
}

// applyToEndpoints changes the remote and the tools of next, if p gave them.
func (h *inheritance) applyToEndpoints(next *Agent, p patch) error {
	if p.has("remote") && next.Remote != nil {
		if err := h.applyToRemote(next.Remote); err != nil {
			return strictjson.Under("remote", err)
		}
		h.dropMasked("remote", next.Remote.Headers)
	}
	if p.has("tools") {
		return h.applyToTools("tools", next.Tools, h.from.Tools)
	}
	return nil
}

// applyToRemote leaves the masks of the headers that r may not have.
func (h *inheritance) applyToRemote(r *Remote) error {
	old := cmp.Or(h.from.Remote, &Remote{})
	address, err := h.unmaskURL(r.URL, old.URL)
	if err != nil {
		return err
	}
	inherits := sameOrigin(address, old.URL)
	if h.forOneTurn {
		// Otherwise an unreviewed POST could be pointed at any endpoint of that server.
		inherits = inherits && address == old.URL
	}
	if inherits {
		r.URL = address
		r.Trusted = old.Trusted
	}
	return cmp.Or(checkUnmasked(r.URL), unmaskHeaders(r.Headers, old.Headers, inherits))
}

// dropMasked removes the headers whose secrets were not passed on.
func (h *inheritance) dropMasked(path string, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if headers[name] == Mask {
			delete(headers, name)
			h.dropped = append(h.dropped, path+".headers."+name)
		}
	}
}

// applyToTools changes next in place. A tool replaces the stored one with its id, or else its name.
func (h *inheritance) applyToTools(path string, next, stored []tools.Definition) error {
	byID := map[string]tools.Definition{}
	byName := map[string]tools.Definition{}
	writeOrigins := map[string]bool{}
	for _, t := range stored {
		byName[t.Name] = t
		if t.ID != "" {
			byID[t.ID] = t
		}
		if t.Type != tools.TypeFunction {
			writeOrigins[Origin(t.URL)] = true
		}
	}

	for i := range next {
		old, found := byID[next[i].ID]
		if !found {
			old = byName[next[i].Name]
		}
		delete(byID, next[i].ID) // a repeat, which Validate refuses, costs nothing
		delete(byName, old.Name)

		toolPath := fmt.Sprintf("%s[%d]", path, i)
		if err := h.applyToTool(&next[i], old, writeOrigins); err != nil {
			return strictjson.Under(toolPath, err)
		}
		h.dropMasked(toolPath, next[i].Headers)
	}
	return nil
}

// applyToTool leaves the masks of the headers that t may not have.
func (h *inheritance) applyToTool(t *tools.Definition, old tools.Definition, writeOrigins map[string]bool) error {
	address, err := h.unmaskURL(t.URL, old.URL)
	if err != nil {
		return err
	}
	inherits := sameOrigin(address, old.URL) && !skipsReview(*t, old)
	if h.forOneTurn && t.Type == tools.TypeFunction {
		// Otherwise a read could be pointed at the endpoint of a write.
		sameMethod := strings.EqualFold(t.Method, old.Method)
		mayReachWrite := address != old.URL && writeOrigins[Origin(address)]
		inherits = inherits && sameMethod && !mayReachWrite
	}
	if inherits {
		t.URL = address
		t.Trusted = old.Trusted
	}
	return cmp.Or(checkUnmasked(t.URL), unmaskHeaders(t.Headers, old.Headers, inherits))
}

// unmaskURL returns a URL with the stored one's secrets in place of its masks.
func (h *inheritance) unmaskURL(written, stored string) (string, error) {
	address := unmaskQuery(written, stored)
	if address == stored || written == h.from.maskURL(stored) {
		return stored, nil
	}
	return address, checkEditedURLMasks(written, stored)
}

func sameOrigin(address, other string) bool {
	origin := Origin(address)
	return origin != "" && origin == Origin(other)
}

func checkUnmasked(address string) error {
	if strings.Contains(address, Mask) {
		return fault.At("url", "the secret behind %s cannot be kept after this change; send the whole URL", Mask)
	}
	return nil
}

// unmaskHeaders checks the masks in headers and, if the definition inherits, replaces them with the old values.
func unmaskHeaders(headers, old map[string]string, inherits bool) error {
	stored := map[string]string{}
	for name, value := range old {
		stored[strings.ToLower(name)] = value
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		path := strictjson.Join("headers", name)
		value := headers[name]
		secret, known := stored[strings.ToLower(name)]
		if err := checkEditedMask(path, value, secret); err != nil {
			return err
		}
		switch {
		case value == Mask && !known:
			return errNothingStored(path)
		case value == Mask && inherits:
			headers[name] = secret
		}
	}
	return nil
}

// skipsReview reports whether t could do unreviewed what old does only after review.
func skipsReview(t, old tools.Definition) bool {
	switch t.Type {
	case tools.TypeFunction:
		return old.Type != tools.TypeFunction
	case tools.TypeConnectors:
		reads := map[string]bool{}
		for _, action := range old.Read {
			reads[action] = true
		}
		addsRead := slices.ContainsFunc(t.Read, func(action string) bool { return !reads[action] })
		return old.Type != tools.TypeConnectors || addsRead
	}
	return false
}

func errNothingStored(path string) error {
	return fault.At(path, "%s stands for a stored secret, and none is stored here; send the value itself", Mask)
}
