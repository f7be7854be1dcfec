package models

import "bytes"

// An adjuster finds the quirks that one request needs.
type adjuster struct {
	chat *chat
	req  *Request
	// tried holds every quirk that it has added, and latest the last of them.
	tried, latest quirk
	// complaint is the error that latest was to end.
	complaint string
}

// next returns the request with the first new quirk that err asks for and that changes it.
func (a *adjuster) next(refused encodedRequest, err error) (encodedRequest, bool) {
	base := refused
	if err.Error() == a.complaint {
		// The words misled, as when a tool is named set_temperature. That quirk must not be learnt.
		base, _ = a.chat.encode(a.req, refused.quirks&^a.latest) // it encoded before
	}
	for q := range quirksAskedFor(err, base.signs, base.quirks|a.tried) {
		next, _ := a.chat.encode(a.req, base.quirks|q)
		if !bytes.Equal(next.body, base.body) {
			a.tried |= q
			a.latest = q
			a.complaint = err.Error()
			return next, true
		}
	}
	return refused, false
}
