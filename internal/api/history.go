package api

import (
	"github.com/turnway/turnway/internal/access/limit"
)

// HistoryLimits meter what visitors read from the database, in every protocol.
type HistoryLimits struct {
	Meters *limit.Meters
	// OnRefusal is told of each reader who is turned away.
	OnRefusal func(error)
}

// Check refuses a sender who has read too much. Count must follow the read.
func (h *HistoryLimits) Check(sender limit.Sender) error {
	return h.Refused(h.Meters.CheckHistory(sender))
}

// Count counts bytes that were read for the sender.
func (h *HistoryLimits) Count(sender limit.Sender, bytes int) {
	h.Meters.CountHistory(sender, bytes)
}

// Refused reports err to OnRefusal unless it is nil, and returns it.
func (h *HistoryLimits) Refused(err error) error {
	if err != nil {
		h.OnRefusal(err)
	}
	return err
}
