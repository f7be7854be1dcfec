package main

import "github.com/redis/go-redis/v9/logging"

// The log reports a Redis outage once; go-redis would print each failed attempt.
func init() { logging.Disable() }
