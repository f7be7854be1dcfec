package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// An alias can refer to itself, or multiply a few lines into gigabytes.
const (
	maxDepth         = 64
	maxExpandedBytes = 8 * maxFileBytes
	bytesPerNode     = 64
)

// An extent is the size of a node once its aliases are expanded.
type extent struct{ bytes, depth int }

// extents measures each node once, so nothing is expanded to be refused.
type extents map[*yaml.Node]extent

func (known extents) of(node *yaml.Node) (extent, error) {
	if e, ok := known[node]; ok {
		return e, nil
	}
	known[node] = extent{depth: maxDepth} // what an alias inside the node itself finds
	e := extent{bytesPerNode + len(node.Value), 1}
	children := node.Content
	if node.Kind == yaml.AliasNode {
		children = []*yaml.Node{node.Alias}
	}
	for _, child := range children {
		inner, err := known.of(child)
		if err != nil {
			return e, err
		}
		e = extent{e.bytes + inner.bytes, max(e.depth, inner.depth+1)}
		if e.bytes > maxExpandedBytes || e.depth > maxDepth {
			return e, fmt.Errorf("line %d: this is too large or too deeply nested; look for an alias that repeats itself", node.Line)
		}
	}
	known[node] = e
	return e, nil
}
