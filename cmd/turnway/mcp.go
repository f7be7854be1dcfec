package main

import (
	"cmp"
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/turnway/turnway/internal/api/mcp"
)

type mcpFlags struct {
	URL string `placeholder:"URL" env:"TURNWAY_URL" help:"The server (default: http://127.0.0.1:8080)."`
	Key string `placeholder:"KEY" env:"TURNWAY_KEY" help:"An API key."`
}

func (f mcpFlags) client() (*mcp.Client, error) {
	return mcp.NewClient(cmp.Or(f.URL, defaultURL), f.Key)
}

type mcpCommand struct{ mcpFlags }

func (c *mcpCommand) Run() error {
	client, err := c.client()
	if err != nil {
		return err
	}
	return client.Bridge(context.Background(), &sdk.StdioTransport{})
}
