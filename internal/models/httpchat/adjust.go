package httpchat

import (
	"bytes"

	"github.com/turnway/turnway/gateway/model"
)

// An adjuster finds the quirks that one request needs.
type adjuster struct {
	client *Client
	req    *model.Request

	// tried holds every quirk that has been added.
	tried Quirks
	// latest is the last of them, and latestError the error that it was meant to end.
	latest      Quirks
	latestError string
}

// next returns the request with the first new quirk that err asks for and that changes it.
func (a *adjuster) next(refused encodedRequest, err error) (encodedRequest, bool) {
	base := refused
	if err.Error() == a.latestError {
		// The words misled, as when a tool is named set_temperature. That quirk must not be learnt.
		base, _ = a.client.encode(a.req, refused.quirks&^a.latest) // it encoded before
	}
	for _, q := range quirksAskedFor(err, base.api.Signs, base.quirks|a.tried) {
		next, _ := a.client.encode(a.req, base.quirks|q)
		if !bytes.Equal(next.json, base.json) {
			a.tried |= q
			a.latest = q
			a.latestError = err.Error()
			return next, true
		}
	}
	return refused, false
}
