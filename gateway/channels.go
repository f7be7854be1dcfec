package gateway

import "context"

func (p *parts) openChannels(context.Context) error { return nil }
