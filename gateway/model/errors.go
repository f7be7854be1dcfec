package model

import "time"

// A ConfigError is a Factory's objection to one key of its section.
type ConfigError struct {
	// Key is a path inside the section, such as "region" or "headers.Accept".
	Key string

	// Reason follows the key in the message: "must be eu or us". It should not quote a secret.
	Reason string
}

func (e *ConfigError) Error() string { return e.Key + ": " + e.Reason }

// An Outage is an error after which the same request may well work, such as a lost
// connection or a rate limit. The gateway tries twice more, unless text has been sent.
type Outage struct {
	// Err says what went wrong.
	Err error

	// RetryAfter is the wait that the provider asked for, and 0 leaves it to the gateway.
	// The gateway does not retry if it is over 20 seconds.
	RetryAfter time.Duration
}

func (e *Outage) Error() string { return textOf(e.Err, "the provider is unavailable") }

// Unwrap returns e.Err.
func (e *Outage) Unwrap() error { return e.Err }

// A Refusal is an error that a request with less in it might not get. The gateway tries
// again without images, or with less of the history, so that no message ends a chat for good.
// An error may be both kinds, by wrapping one in the other.
type Refusal struct {
	// Err says what went wrong.
	Err error

	// TooLong means that the request does not fit the model's context.
	TooLong bool

	// ContextSize is the size of that context in tokens, or 0 if it is not known.
	ContextSize int

	// NamesMessages means that the provider blamed the messages, and not the config.
	NamesMessages bool

	// MayBeOutage means that the content may not be the cause, so what is left out of this
	// request is tried again in a later one.
	MayBeOutage bool

	// Filtered means that a content filter stopped the reply, perhaps after some text.
	Filtered bool
}

func (e *Refusal) Error() string { return textOf(e.Err, "the provider refused the request") }

// Unwrap returns e.Err.
func (e *Refusal) Unwrap() error { return e.Err }

func textOf(err error, fallback string) string {
	if err == nil {
		return fallback
	}
	return err.Error()
}
