// Package channel answers WhatsApp and SMS.
package channel

// A Config is one entry of the config file's `channels`.
type Config struct {
	ID string `json:"id"`
	// Type is "whatsapp" or "twilio".
	Type  string `json:"type"`
	Agent string `json:"agent"`
}
