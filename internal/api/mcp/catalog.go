package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// addCatalog serves the list of tools as a resource.
func addCatalog(server *sdk.Server, tools []toolDef) {
	const mimeType = "application/json"
	listing := string(jsonx.Must(map[string][]toolDef{"tools": tools}))
	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		contents := &sdk.ResourceContents{URI: r.Params.URI, MIMEType: mimeType, Text: listing}
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{contents}}, nil
	}
	server.AddResource(&sdk.Resource{
		URI:         "turnway://tool-catalog",
		Name:        "tool-catalog",
		MIMEType:    mimeType,
		Description: "Every tool, with its JSON Schema and what a key needs to call it.",
	}, read)
	server.AddResource(&sdk.Resource{
		URI:         "getraze://tool-catalog",
		Name:        "raze-tool-catalog",
		MIMEType:    mimeType,
		Description: "The same as turnway://tool-catalog, for clients written for Raze.",
	}, read)
}
