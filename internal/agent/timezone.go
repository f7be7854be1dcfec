package agent

import (
	"cmp"
	"time"
	_ "time/tzdata" // the binary must work in an image that has no zone files

	"github.com/turnway/turnway/internal/base/fault"
)

// LoadZone returns the zone with an IANA name, or a fault at path.
func LoadZone(path, name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fault.At(path, "%.80q is not a time zone; give its IANA name, such as Europe/Lisbon or UTC", name)
	}
	return zone, nil
}

func (a *Agent) loadZone() (*time.Location, error) {
	return LoadZone("timezone", cmp.Or(a.Timezone, "UTC"))
}
