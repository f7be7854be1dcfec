// Package limit bounds what callers can use of a node, and of an agent's money.
// Each refusal names the setting behind it.
package limit

import (
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// Config is the config file's `limits`. Zero lifts a limit.
type Config struct {
	RequestBytes     int `json:"requestBytes"`
	RequestDepth     int `json:"requestDepth"`
	ModelOutputBytes int `json:"modelOutputBytes"`

	Sockets                int `json:"sockets"`
	SocketsPerAddress      int `json:"socketsPerAddress"`
	SubscriptionsPerSocket int `json:"subscriptionsPerSocket"`
	UnsentBytes            int `json:"unsentBytes"`
	AddressUnsentBytes     int `json:"addressUnsentBytes"`

	ConcurrentTurns          int `json:"concurrentTurns"`
	AddressConcurrentPercent int `json:"addressConcurrentPercent"`
	KeyReservePercent        int `json:"keyReservePercent"`

	VisitorTurnsPerMinute int `json:"visitorTurnsPerMinute"`
	// AddressTurnsPerMinute is nil to follow VisitorTurnsPerMinute.
	AddressTurnsPerMinute *int `json:"addressTurnsPerMinute"`
	KeyTurnsPerMinute     int  `json:"keyTurnsPerMinute"`

	AddressBytesPerMinute        int `json:"addressBytesPerMinute"`
	AddressBytesPerDay           int `json:"addressBytesPerDay"`
	AddressHistoryBytesPerMinute int `json:"addressHistoryBytesPerMinute"`

	AgentTokensPerDay    int `json:"agentTokensPerDay"`
	AddressTokensPercent int `json:"addressTokensPercent"`

	AddressUploadBytesPerMinute int   `json:"addressUploadBytesPerMinute"`
	AddressUploadBytesPerDay    int   `json:"addressUploadBytesPerDay"`
	AgentUploadBytes            int64 `json:"agentUploadBytes"`
	AccountUploadBytes          int64 `json:"accountUploadBytes"`
	UploadBytes                 int64 `json:"uploadBytes"`
}

// Defaults returns the limits of a server whose config names none.
func Defaults() Config {
	return Config{
		RequestBytes:     1 << 20,
		RequestDepth:     64,
		ModelOutputBytes: 1 << 20,

		Sockets:                100_000,
		SocketsPerAddress:      1000,
		SubscriptionsPerSocket: 1000,
		UnsentBytes:            96 << 20,
		AddressUnsentBytes:     32 << 20,

		ConcurrentTurns:          10_000,
		AddressConcurrentPercent: 25,
		KeyReservePercent:        10,

		VisitorTurnsPerMinute: 30,

		AddressBytesPerMinute:        24 << 20,
		AddressBytesPerDay:           512 << 20,
		AddressHistoryBytesPerMinute: 256 << 20,

		AgentTokensPerDay:    1_000_000_000,
		AddressTokensPercent: 40,

		AddressUploadBytesPerMinute: 100 << 20,
		AddressUploadBytesPerDay:    400 << 20,
		AgentUploadBytes:            1 << 30,
		AccountUploadBytes:          2 << 30,
		UploadBytes:                 8 << 30,
	}
}

// Validate refuses a negative limit, and a percentage over 100.
func (c Config) Validate() error {
	for field, value := range reflect.ValueOf(c).Fields() {
		value = reflect.Indirect(value)
		path := "limits." + field.Tag.Get("json")
		switch {
		case !value.IsValid():
		case value.Int() < 0:
			return fault.At(path, "cannot be negative; 0 lifts the limit")
		case value.Int() > 100 && strings.HasSuffix(path, "Percent"):
			return fault.At(path, "is a percentage, from 0 to 100")
		}
	}
	return nil
}

// percentOf rounds down, and does not overflow.
func percentOf(total, percent int) int {
	return total/100*percent + total%100*percent/100
}

// refusal tells a caller which limit they met, and how long to wait.
func refusal(code fault.Code, setting string, wait time.Duration, why string) *fault.Error {
	seconds := max(1, int(math.Ceil(wait.Seconds())))
	return fault.New(code, "%s (%s); try again in %v", why, setting, time.Duration(seconds)*time.Second).
		With(fault.DetailLimit, setting).With(fault.DetailRetryAfter, seconds)
}
