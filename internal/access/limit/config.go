// Package limit bounds what callers can use of a node, and of an agent's money.
// Each refusal names the setting behind it.
package limit

import (
	"math"
	"reflect"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// Config is the config file's `limits`. Zero lifts a limit.
type Config struct {
	Sockets                int `json:"sockets"`
	SocketsPerAddress      int `json:"socketsPerAddress"`
	SubscriptionsPerSocket int `json:"subscriptionsPerSocket"`
	ConcurrentTurns        int `json:"concurrentTurns"`
	VisitorTurnsPerMinute  int `json:"visitorTurnsPerMinute"`
	// AddressTurnsPerMinute is nil to follow VisitorTurnsPerMinute.
	AddressTurnsPerMinute *int `json:"addressTurnsPerMinute"`
	KeyTurnsPerMinute     int  `json:"keyTurnsPerMinute"`
	AgentTokensPerDay     int  `json:"agentTokensPerDay"`
	RequestBytes          int  `json:"requestBytes"`
	RequestDepth          int  `json:"requestDepth"`
	ModelOutputBytes      int  `json:"modelOutputBytes"`
}

// Defaults returns the limits of a server whose config names none.
func Defaults() Config {
	return Config{
		Sockets:                100_000,
		SocketsPerAddress:      1000,
		SubscriptionsPerSocket: 1000,
		ConcurrentTurns:        10_000,
		VisitorTurnsPerMinute:  30,
		AgentTokensPerDay:      1_000_000_000,
		RequestBytes:           1 << 20,
		RequestDepth:           64,
		ModelOutputBytes:       1 << 20,
	}
}

// Validate refuses a negative limit.
func (c Config) Validate() error {
	for field, value := range reflect.ValueOf(c).Fields() {
		value = reflect.Indirect(value)
		if value.IsValid() && value.Int() < 0 {
			return fault.At("limits."+field.Tag.Get("json"), "cannot be negative; 0 lifts the limit")
		}
	}
	return nil
}

// refusal tells a caller which limit they met, and how long to wait.
func refusal(code fault.Code, setting string, wait time.Duration, why string) *fault.Error {
	seconds := max(1, int(math.Ceil(wait.Seconds())))
	return fault.New(code, "%s (%s); try again in %v", why, setting, time.Duration(seconds)*time.Second).
		With(fault.DetailLimit, setting).With(fault.DetailRetryAfter, seconds)
}
