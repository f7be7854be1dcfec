package agent

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
)

const (
	minVisitorSecret = 16
	maxNameBytes     = 200
	maxProfiles      = 32
	maxSteps         = 100
)

var (
	idPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
	// reservedIDs are the REST routes that stand beside /{agentRid}/sessions.
	reservedIDs = []string{"agents", "connectors", "keys", "me"}
)

// A Catalog holds what a server's agents may name.
type Catalog struct {
	// Roles lists the model roles.
	Roles []string
	// Tools holds the tool types and native actions. With nil, tools go unchecked.
	Tools *tools.Registry
}

// Validate returns the definition's first mistake, as a fault.At with its path.
func (a *Agent) Validate(catalog Catalog) error {
	if err := cmp.Or(a.checkID(), a.checkAccess(), a.CRM.validate(), a.checkBehaviour(catalog)); err != nil {
		return err
	}
	if len(a.Profiles) > maxProfiles {
		return fault.At("profiles", "has %d entries, and the limit is %d", len(a.Profiles), maxProfiles)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Profiles)) {
		profiled, err := a.withProfile(name)
		if err == nil {
			err = profiled.checkBehaviour(catalog)
		}
		if err != nil {
			return strictjson.Under(strictjson.Join("profiles", name), err)
		}
	}
	return nil
}

func (a *Agent) checkID() error {
	switch {
	case a.ID == "":
		return fault.At("id", "is required")
	case !idPattern.MatchString(a.ID):
		return fault.At("id", "%.140q is not an id; use up to 128 letters, digits and . _ -, starting with a letter or digit", a.ID)
	case slices.Contains(reservedIDs, a.ID):
		return fault.At("id", "%q is the name of an API route; choose another", a.ID)
	}
	return nil
}

func (a *Agent) checkAccess() error {
	if a.VisitorSecret != "" && len(a.VisitorSecret) < minVisitorSecret {
		return fault.At("visitorSecret", "needs %d characters or more", minVisitorSecret)
	}
	return cmp.Or(
		keys.CheckName("account", cmp.Or(a.Account, keys.DefaultAccount)),
		keys.CheckName("owner", cmp.Or(a.Owner, "none")),
		checkEach("sharing.viewers", a.Sharing.Viewers, keys.CheckName),
		checkEach("sharing.editors", a.Sharing.Editors, keys.CheckName),
		keys.CheckMarkings("markings", a.Markings),
		checkEach("allowedOrigins", a.AllowedOrigins, CheckOrigin),
	)
}

// checkBehaviour checks all that a profile or an overlay can change.
func (a *Agent) checkBehaviour(catalog Catalog) error {
	switch {
	case len(a.Name) > maxNameBytes:
		return fault.At("name", "is longer than %d bytes", maxNameBytes)
	case a.ContextTokens < 0:
		return fault.At("contextTokens", "cannot be negative")
	case a.DailyTokens < 0:
		return fault.At("dailyTokens", "cannot be negative")
	case a.MaxSteps < 0 || a.MaxSteps > maxSteps:
		return fault.At("maxSteps", "must be from 1 to %d", maxSteps)
	}
	if _, err := a.loadZone(); err != nil {
		return err
	}
	for i, node := range a.Nodes {
		if err := checkRole(fmt.Sprintf("nodes[%d].model", i), node.Model, catalog.Roles); err != nil {
			return err
		}
	}
	return cmp.Or(
		a.checkAnswerer(catalog),
		oneOf("urlPolicy", a.URLPolicy, URLsGrounded, URLsAny),
		oneOf("whenBusy", a.WhenBusy, BusyQueue, BusyInterrupt, BusyReject),
		oneOf("channel", a.Channel, "web", "whatsapp", "sms"),
		checkEach("allowedUrls", a.AllowedURLs, checkAllowedURL),
		catalog.Tools.Validate(a.Tools, a.Objects),
		flow.Validate(a.Nodes, a.Tools, catalog.Tools.IsNative),
	)
}

// checkAnswerer checks the remote agent, or else the model role.
func (a *Agent) checkAnswerer(catalog Catalog) error {
	if a.Remote == nil {
		return checkRole("model", cmp.Or(a.Model, models.DefaultRole), catalog.Roles)
	}
	if len(a.Nodes) > 0 {
		return fault.At("nodes", "an agent with `remote` cannot have a flow, as the remote agent decides each step; remove one of the two")
	}
	return strictjson.Under("remote", a.Remote.validate())
}

func checkRole(path, role string, roles []string) error {
	if role == "" || slices.Contains(roles, role) {
		return nil
	}
	return fault.At(path, "%.80q is not a role of the server's `models`; its roles are %s", role, strings.Join(roles, ", "))
}

// CheckOrigin accepts an origin, or * for every site.
func CheckOrigin(path, address string) error {
	if address == "*" {
		return nil
	}
	if strings.Contains(address, "*") {
		return fault.At(path, "a wildcard cannot be a part of an origin; list each one, or * alone for every site")
	}
	if !isBareOrigin(address) {
		return fault.At(path, "must be an origin with no path, such as https://shop.example")
	}
	return nil
}

func isBareOrigin(address string) bool {
	u, err := url.Parse(address)
	if err != nil || Origin(address) == "" || u.User != nil {
		return false
	}
	return strings.Trim(u.Path, "/") == "" && u.RawQuery == "" && u.Fragment == ""
}

func checkAllowedURL(path, address string) error {
	u, err := url.Parse(address)
	isHTTP := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isHTTP || u.Hostname() == "" || u.User != nil || strings.Contains(address, "*") {
		return fault.At(path, "must be an http or https URL without wildcards, such as https://shop.example/help/; all under it is allowed")
	}
	return nil
}

// oneOf lets an unset value pass.
func oneOf(path, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fault.At(path, "%.80q is not one of %s", value, strings.Join(allowed, ", "))
}

func checkEach(path string, values []string, check func(path, value string) error) error {
	for i, value := range values {
		if err := check(fmt.Sprintf("%s[%d]", path, i), value); err != nil {
			return err
		}
	}
	return nil
}
