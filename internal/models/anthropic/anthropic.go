// Package anthropic is the provider for Anthropic's Messages API.
package anthropic

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/httpchat"
)

const (
	// defaultMaxTokens leaves room for thinking, which counts towards it.
	defaultMaxTokens = 32000
	// smallMaxTokens is the default for a model that refuses so many.
	smallMaxTokens = 4096
)

// needsSmallMaxTokens is this API's own quirk.
const needsSmallMaxTokens = httpchat.FirstOwnQuirk

var signs = httpchat.Signs(
	httpchat.NewSign(needsSmallMaxTokens, `max_tokens|\b`+strconv.Itoa(defaultMaxTokens)+`\b`),
	httpchat.NewSign(httpchat.NoCacheMarks, `cache_control`),
	httpchat.NewSign(httpchat.NoEffort, `effort|output_config|thinking\.type`),
	httpchat.NewSign(httpchat.PlainPropertyNames, `property keys`),
)

type config struct {
	httpchat.Config
	// API is read only to explain it to those who copy an openai role.
	API string `json:"api"`
}

type provider struct {
	httpchat.Client
}

// New is the model.Factory of `provider: anthropic`.
func New(role model.Config) (model.Provider, error) {
	var c config
	if err := role.Decode(&c); err != nil {
		return nil, err
	}
	if err := c.Check(models.DefaultAnthropicModel); err != nil {
		return nil, err
	}
	if c.API != "" {
		return nil, &model.ConfigError{Key: "api", Reason: "is only for the provider openai; leave it out"}
	}

	jsonx.Warm(request{}, event{})
	p := &provider{}
	p.Config = &c.Config
	p.IdleTimeout = role.IdleTimeout
	p.API = &httpchat.API{Endpoint: newEndpoint(&c.Config), Layout: newRequest, Signs: signs}
	return p, nil
}

func newEndpoint(c *httpchat.Config) *httpchat.Endpoint {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if c.Key() != "" {
		header.Set("X-Api-Key", c.Key())
	}
	return httpchat.NewEndpoint(c, httpchat.NewTransport(), httpchat.Route{
		DefaultURL: "https://api.anthropic.com",
		Header:     header,
		Path: func(base string) string {
			base = strings.TrimSuffix(base, "/messages")
			return strings.TrimSuffix(base, "/v1") + "/v1/messages"
		},
	})
}

var _ models.Advisor = (*provider)(nil)

func (*provider) CheckSchema(parameters json.RawMessage) (certain bool, err error) {
	return true, httpchat.SchemaRules{PlainPropertyNames: true}.Check(parameters)
}

func (p *provider) Adjustments() []string {
	adjustments := p.Client.Adjustments()
	if p.Learnt().Has(needsSmallMaxTokens) {
		adjustments = append(adjustments, "the default maxTokens is refused, and is "+strconv.Itoa(smallMaxTokens))
	}
	return adjustments
}
