package gateway

import "context"

func (p *parts) openMCP(context.Context) error { return nil }
