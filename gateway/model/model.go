// Package model is the interface between Turnway and a language model.
//
// To add a provider, write a [Factory] and register it under a name in
// gateway.Extensions.Models. A role of the config file then chooses it by that name:
//
//	models:
//	  default:
//	    provider: inhouse
//	    fallback: backup # read by the gateway, as is idleTimeout
//	    region: eu       # read by the Factory, as is every other key
//
// A [Provider] makes one request and reports what came back. The gateway does the rest
// for every provider alike: it retries, times out, falls back to other roles, shortens
// the history, counts tokens against budgets, checks and runs tool calls, and sanitizes
// the text before anyone sees it.
//
// The structs of this package may gain fields, so write them with field names.
package model

import (
	"context"
	"time"
)

// A Factory checks one role's section of the config file, and returns its Provider.
//
// It is called once to check the file and again to start the gateway, so it should be
// quick and open no connection. If the Provider is an io.Closer, the gateway closes each
// one that it has finished with. Return a [*ConfigError] for a wrong value, so that the
// message names its key and line.
type Factory func(Config) (Provider, error)

// A Config is what a Factory is told about one role.
type Config struct {
	// Role is the section's key under `models`, such as "default".
	Role string

	// IdleTimeout is the role's idleTimeout, or its default. The gateway enforces it.
	IdleTimeout time.Duration

	// GatewayURL is where clients reach the gateway. It is empty while the file is only checked.
	GatewayURL string

	// Decode fills the struct that into points to from the role's section, by the `json`
	// tags of its fields and with ${VAR} expanded. Fields without a key keep their values.
	// It refuses a value of the wrong type, and a key that neither the struct nor the
	// gateway has a use for. Return its error as it is. A Factory that does not call
	// Decode takes no keys of its own. A time.Duration is written as in "30s".
	Decode func(into any) error
}

// A Provider gets replies from one model. It must be safe for concurrent use.
type Provider interface {
	// Name is the model's id, as clients, logs and metrics see it. It never changes.
	Name() string

	// Stream makes one attempt at a reply. It sends the reply's text to out as it arrives,
	// and returns when the reply has ended, or soon after ctx has. It must not change req.
	//
	// It should not retry. Instead it returns an [*Outage] for an error that may pass, and
	// a [*Refusal] for one that the request's content may have caused. After any error or
	// panic, the gateway asks the role's fallback, unless some text has been sent.
	//
	// An error's text is shown to those who may edit the agent. It must hold no secret.
	Stream(ctx context.Context, req *Request, out Output) (Reply, error)
}

// An Output takes a reply while it is being written. The gateway sets every function.
// They may be called from any goroutine, one at a time. Calls are ignored once Stream has
// returned or its context has ended.
type Output struct {
	// Text delivers the next piece of the reply. A piece may end inside a character, and
	// bytes that are not UTF-8 become U+FFFD.
	Text func(piece string)

	// Progress restarts the idle timeout, as Text does. Call it for output that is not
	// shown, such as a tool's arguments, but not for a connection's keep-alives.
	Progress func()

	// Thinking says that hidden reasoning has begun or ended. While it lasts, the model
	// may be silent for five times the idle timeout.
	Thinking func(active bool)
}

// An Embedder turns texts into vectors for knowledge search. A Provider that is also an
// Embedder can serve the role `embeddings`, for which Stream is never called.
type Embedder interface {
	// Name is the model's id. Stored vectors are used only under the name that made them.
	Name() string

	// Embed makes one attempt, and returns a vector for each text, in order and all of one
	// length. The gateway passes at most 32 texts at a time, allows the call the role's
	// idle timeout, and retries after an [*Outage]. It must return soon after ctx ends.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}
