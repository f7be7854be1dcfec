// Package openai is the provider for OpenAI's Responses, chat completions and embeddings
// APIs, and for the many servers that imitate them.
package openai

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/turnway/turnway/gateway/model"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/models"
	"github.com/turnway/turnway/internal/models/httpchat"
)

// The routes under an OpenAI-compatible base URL.
const (
	completionsPath = "/chat/completions"
	responsesPath   = "/responses"
	embeddingsPath  = "/embeddings"
)

// The values of the key `api`.
const (
	apiChat      = "chat"
	apiResponses = "responses"
)

type config struct {
	httpchat.Config
	// API is chat or responses. Unset, it follows the host.
	API string `json:"api"`
}

// atOpenAI reports whether the role is on OpenAI's own host, or a regional one.
func (c *config) atOpenAI() bool {
	host := c.Host()
	return host == "" || host == "api.openai.com" || strings.HasSuffix(host, ".api.openai.com")
}

func (c *config) atAzure() bool {
	return strings.HasSuffix(c.Host(), ".azure.com") || strings.Contains(c.BaseURL, "/openai/deployments/")
}

type provider struct {
	httpchat.Client
	config     *config
	embeddings *httpchat.Endpoint
}

// New is the model.Factory of `provider: openai`.
func New(role model.Config) (model.Provider, error) {
	c := &config{}
	if err := role.Decode(c); err != nil {
		return nil, err
	}
	if err := c.Check(models.DefaultOpenAIModel); err != nil {
		return nil, err
	}
	if c.API != "" && c.API != apiChat && c.API != apiResponses {
		return nil, &model.ConfigError{Key: "api", Reason: "must be chat or responses"}
	}

	p := newProvider(c, httpchat.NewTransport())
	p.IdleTimeout = role.IdleTimeout
	return p, nil
}

// newProvider picks one of the two chat APIs. Unless the config names it, the other
// takes over if the server asks for that.
func newProvider(c *config, transport *http.Transport) *provider {
	completions := &httpchat.API{
		Endpoint: newEndpoint(c, transport, completionsPath),
		Layout:   newCompletionsRequest,
		Signs:    completionsSigns,
	}
	responses := &httpchat.API{
		Endpoint: newEndpoint(c, transport, responsesPath),
		Layout:   newResponsesRequest,
		Signs:    responsesSigns,
	}

	p := &provider{config: c, embeddings: newEndpoint(c, transport, embeddingsPath)}
	p.Config = &c.Config
	p.Presets = presetQuirks(c)
	if c.API == apiResponses || c.API == "" && c.atOpenAI() {
		p.API = responses
		p.Other = completions
		jsonx.Warm(responsesRequest{}, responsesEvent{})
	} else {
		p.API = completions
		p.Other = responses
		jsonx.Warm(completionsRequest{}, completionsChunk{})
	}
	if c.API != "" {
		p.Other = nil
	}
	return p
}

func newEndpoint(c *config, transport *http.Transport, path string) *httpchat.Endpoint {
	header := http.Header{}
	switch {
	case c.Key() == "":
	case c.atAzure():
		header.Set("Api-Key", c.Key())
	default:
		header.Set("Authorization", "Bearer "+c.Key())
	}
	return httpchat.NewEndpoint(&c.Config, transport, httpchat.Route{
		DefaultURL: "https://api.openai.com/v1",
		Header:     header,
		Path: func(base string) string {
			// People often give a whole endpoint as the base URL.
			for _, route := range []string{completionsPath, responsesPath, embeddingsPath} {
				base = strings.TrimSuffix(base, route)
			}
			return base + path
		},
	})
}

var _ models.Advisor = (*provider)(nil)

// CheckSchema is not certain of servers that only imitate chat completions, as they often take any schema.
func (p *provider) CheckSchema(parameters json.RawMessage) (certain bool, err error) {
	certain = p.config.API == apiResponses || p.config.atOpenAI() || p.config.atAzure()
	return certain, httpchat.SchemaRules{NoTopLevelConstraints: true, ArraysNeedItems: true}.Check(parameters)
}

func (p *provider) Adjustments() (adjustments []string) {
	if p.Learnt().Has(toolsWithoutReasoning) && !p.Learnt().Has(httpchat.OtherAPI) {
		adjustments = append(adjustments, "reasoning is off while tools are offered (api: responses keeps it on)")
	}
	return append(adjustments, p.Client.Adjustments()...)
}
