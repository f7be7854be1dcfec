package agent

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
)

// Which URLs of a reply are let through.
const (
	URLsGrounded = "grounded"
	URLsAny      = "any"
)

// withDefaults returns a copy in which nothing that has a default is unset.
func (a Agent) withDefaults() *Agent {
	a.Name = cmp.Or(a.Name, a.ID)
	a.Account = cmp.Or(a.Account, keys.DefaultAccount)
	a.Model = cmp.Or(a.Model, models.DefaultRole)
	a.WhenBusy = cmp.Or(a.WhenBusy, BusyQueue)
	a.URLPolicy = cmp.Or(a.URLPolicy, URLsGrounded)
	a.FallbackMessage = cmp.Or(a.FallbackMessage, "Sorry, I could not answer that.")
	a.ReviewNotice = cmp.Or(a.ReviewNotice, "This needs approval first. I will carry on as soon as it is decided.")
	a.ContextTokens = cmp.Or(a.ContextTokens, 16000)
	a.MaxSteps = cmp.Or(a.MaxSteps, 8)
	a.ReviewTimeout = cmp.Or(a.ReviewTimeout, jsonx.Duration(24*time.Hour))
	a.Zone, _ = a.loadZone() // it was checked with the definition
	a.Zone = cmp.Or(a.Zone, time.UTC)

	written := a.AllowedOrigins
	a.AllowedOrigins = nil
	for _, address := range written {
		a.AllowedOrigins = append(a.AllowedOrigins, cmp.Or(Origin(address), address))
	}
	return &a
}

// Origin spells a URL's origin as a browser does, or gives "" if it has none.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return ""
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}
