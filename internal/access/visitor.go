package access

import (
	"errors"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
)

// AllowsOrigin reports whether the agent takes visitors from a page at origin.
func AllowsOrigin(a *agent.Agent, origin string) bool {
	if len(a.AllowedOrigins) == 0 {
		return true
	}
	return slices.ContainsFunc(a.AllowedOrigins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

// admitVisitor checks the origin and the token, and sets Subject.
func (c *Caller) admitVisitor(a *agent.Agent) error {
	if !AllowsOrigin(a, c.origin) {
		return errOrigin(c.origin)
	}
	if c.token == "" {
		return nil
	}

	subject, err := verifyToken(c.token, a.VisitorSecret)
	if err != nil {
		return fault.New(fault.Unauthorized, "the visitor token was refused (%v); sign one with HS256, sub and exp", err)
	}
	c.Subject = subject
	return nil
}

func errOrigin(origin string) error {
	if origin == "" {
		return fault.New(fault.Forbidden, "no Origin header was sent, and the agent takes visitors only from its "+
			"allowedOrigins; outside a browser, use an API key")
	}
	return fault.New(fault.Forbidden,
		"the agent does not take visitors from the origin %.200q; add it to the agent's allowedOrigins", origin)
}

// looksLikeJWT tells a visitor token from an API key. "eyJ" is `{"` in base64.
func looksLikeJWT(token string) bool {
	return strings.HasPrefix(token, "eyJ") && strings.Count(token, ".") == 2
}

// verifyToken returns the sub claim of a visitor token that was signed with secret.
func verifyToken(token, secret string) (subject string, err error) {
	signingKey := func(*jwt.Token) (any, error) {
		if secret == "" {
			return nil, errors.New("the agent has no visitorSecret")
		}
		return []byte(secret), nil
	}

	var claims jwt.RegisteredClaims
	_, err = jwt.ParseWithClaims(token, &claims, signingKey,
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithExpirationRequired())
	if err != nil {
		return "", err
	}
	if claims.Subject == "" || len(claims.Subject) > maxIDBytes {
		return "", errors.New("its sub claim is missing or too long")
	}
	return claims.Subject, nil
}
