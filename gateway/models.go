package gateway

import "context"

func (p *parts) openModels(context.Context) (err error) {
	p.models, err = p.settings.OpenModels(p.url)
	if err != nil {
		return err
	}
	p.closers = append(p.closers, p.models.Close)
	return nil
}
