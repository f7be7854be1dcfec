package limit

import (
	"time"
)

// visitorsPerAddress sizes an address's default rate of messages: an office or a mobile
// network puts many visitors behind one.
const visitorsPerAddress = 100

var (
	keyTurns     = &rate{setting: "limits.keyTurnsPerMinute", usage: "send %d messages"}
	visitorTurns = &rate{setting: "limits.visitorTurnsPerMinute", usage: "send %d messages"}
	addressTurns = &rate{setting: "limits.addressTurnsPerMinute", usage: "send %d messages"}
	messageBytes = &rate{setting: "limits.addressBytesPerMinute", usage: "send %d bytes of messages"}
	uploadBytes  = &rate{setting: "limits.addressUploadBytesPerMinute", usage: "upload %d bytes"}

	dailyMessageBytes = &rate{setting: "limits.addressBytesPerDay", usage: "send %d bytes of messages"}
	dailyUploadBytes  = &rate{setting: "limits.addressUploadBytesPerDay", usage: "upload %d bytes"}
)

// Meters count what each sender stores. Every refusal is RATE_LIMITED, and
// counts nothing. They are safe for concurrent use.
type Meters struct {
	config       Config
	addressTurns int
	minute       rateBuckets
	day          *Ledger
}

// NewMeters returns Meters that keep their daily counts in ledger.
func NewMeters(c Config, ledger *Ledger) *Meters {
	m := &Meters{
		config:       c,
		addressTurns: c.VisitorTurnsPerMinute * visitorsPerAddress,
		minute:       rateBuckets{fullAt: map[bucket]time.Time{}},
		day:          ledger,
	}
	if c.AddressTurnsPerMinute != nil {
		m.addressTurns = *c.AddressTurnsPerMinute
	}
	return m
}

// ChargeMessage counts one message of this size.
func (m *Meters) ChargeMessage(s Sender, bytes int) error {
	charges := m.turnCharges(s)
	charges = append(charges, chargesOf(messageBytes, s.shares(m.config.AddressBytesPerMinute), bytes)...)
	daily := chargesOf(dailyMessageBytes, s.shares(m.config.AddressBytesPerDay), bytes)
	return m.minute.charge(charges, func() error { return m.day.charge(daily) })
}

func (m *Meters) turnCharges(s Sender) []rateCharge {
	var charges []rateCharge
	add := func(r *rate, who source, limit int) {
		if limit != 0 && who != (source{}) {
			charges = append(charges, rateCharge{rate: r, share: share{source: who, limit: limit}, amount: 1})
		}
	}
	add(keyTurns, source{key: s.Key}, m.config.KeyTurnsPerMinute)
	add(addressTurns, source{address: s.Address}, m.addressTurns)
	add(visitorTurns, source{visitor: s.Visitor}, m.config.VisitorTurnsPerMinute)
	return charges
}

// ChargeUpload counts a file of this size.
func (m *Meters) ChargeUpload(s Sender, bytes int) error {
	charges := chargesOf(uploadBytes, s.shares(m.config.AddressUploadBytesPerMinute), bytes)
	daily := chargesOf(dailyUploadBytes, s.shares(m.config.AddressUploadBytesPerDay), bytes)
	return m.minute.charge(charges, func() error { return m.day.charge(daily) })
}

func chargesOf(r *rate, shares []share, amount int) []rateCharge {
	var charges []rateCharge
	for _, share := range shares {
		charges = append(charges, rateCharge{rate: r, share: share, amount: amount})
	}
	return charges
}
