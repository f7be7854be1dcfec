package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/turn/flow"
)

// An Offer is a tool with a model role that may be offered it.
type Offer struct {
	// Path is where the tool is defined, such as "tools[0]".
	Path string
	Tool tools.Definition
	Role string
}

// Offers lists the offers of a valid agent, of its flow's nodes and of its profiles.
func (a *Agent) Offers() []Offer {
	offers := a.ownOffers("tools")
	for _, name := range slices.Sorted(maps.Keys(a.Profiles)) {
		profiled, _ := a.withProfile(name) // it was checked with the definition
		path := "tools"
		if members, _ := parsePatch(a.Profiles[name]); members.has("tools") {
			path = strictjson.Join("profiles", name) + ".tools"
		}
		offers = append(offers, profiled.ownOffers(path)...)
	}
	return offers
}

func (a *Agent) ownOffers(path string) (offers []Offer) {
	if a.Remote != nil {
		return nil
	}
	graph := flow.Graph(a.Nodes)
	role := cmp.Or(a.Model, models.DefaultRole)
	for i, def := range a.Tools {
		at := fmt.Sprintf("%s[%d]", path, i)
		if graph.Offers(nil, def) {
			offers = append(offers, Offer{Path: at, Tool: def, Role: role})
		}
		for _, node := range graph {
			if node.Answers() && graph.Offers(&node, def) {
				offers = append(offers, Offer{Path: at, Tool: def, Role: cmp.Or(node.Model, role)})
			}
		}
	}
	return offers
}
