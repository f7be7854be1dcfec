package crm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

const (
	defaultNotice      = time.Hour
	defaultBookingDays = 30
	maxBookingDays     = 366
)

// Config is the `crm` section of the config file. Its zero value is valid.
type Config struct {
	Stages  []string `json:"stages"`
	Sellers []Seller `json:"sellers"`
	Sectors []Sector `json:"sectors"`
	// MinimumNotice is the least time between an offer and its meeting.
	MinimumNotice *jsonx.Duration `json:"minimumNotice"`
	// BookingDays is how far ahead meetings are offered.
	BookingDays int   `json:"bookingDays"`
	SMTP        *SMTP `json:"smtp"`
}

// A Seller is a person with whom meetings are booked.
type Seller struct {
	ID       string `json:"id"`
	Account  string `json:"account"`
	Name     string `json:"name"`
	Timezone string `json:"timezone"`
	// Hours maps days ("mon-fri", "sat") to local times ("09:00-12:00, 13:00-17:00").
	Hours   map[string]string `json:"hours"`
	DaysOff []string          `json:"daysOff"`
}

// A Sector is a team. Its sellers take meetings in turn.
type Sector struct {
	ID      string   `json:"id"`
	Account string   `json:"account"`
	Sellers []string `json:"sellers"`
}

func accountOf(configured string) string { return cmp.Or(configured, keys.DefaultAccount) }

// Validate returns the first fault, as a fault.At whose path starts with "crm".
func (c Config) Validate() error {
	for i, stage := range c.Stages {
		path := fmt.Sprintf("crm.stages[%d]", i)
		if stage == "" || stage != oneLine(stage) || len(stage) > maxLabel {
			return fault.At(path, "a stage has 1 to %d bytes, on one line", maxLabel)
		}
		if slices.ContainsFunc(c.Stages[:i], func(other string) bool { return strings.EqualFold(other, stage) }) {
			return fault.At(path, "%q is listed twice", stage)
		}
	}
	if c.BookingDays < 0 || c.BookingDays > maxBookingDays {
		return fault.At("crm.bookingDays", "must be from 1 to %d", maxBookingDays)
	}
	if c.notice() >= time.Duration(c.bookingDays())*24*time.Hour {
		return fault.At("crm.minimumNotice", "leaves no time within bookingDays (%d)", c.bookingDays())
	}
	return cmp.Or(c.validatePeople(), c.SMTP.validate())
}

func (c Config) validatePeople() error {
	type scopedID struct {
		account string
		id      string
	}
	kinds := map[scopedID]string{}
	register := func(path, account, id, kind string) error {
		key := scopedID{account: accountOf(account), id: id}
		if kinds[key] != "" {
			return fault.At(path+".id", "%q is already the id of a %s", id, kinds[key])
		}
		kinds[key] = kind
		return cmp.Or(keys.CheckName(path+".id", id), keys.CheckName(path+".account", key.account))
	}

	for i, seller := range c.Sellers {
		path := fmt.Sprintf("crm.sellers[%d]", i)
		if err := register(path, seller.Account, seller.ID, "seller"); err != nil {
			return err
		}
		if _, err := seller.parse(path); err != nil {
			return err
		}
	}

	for i, sector := range c.Sectors {
		path := fmt.Sprintf("crm.sectors[%d]", i)
		if err := register(path, sector.Account, sector.ID, "sector"); err != nil {
			return err
		}
		for j, id := range sector.Sellers {
			member := fmt.Sprintf("%s.sellers[%d]", path, j)
			if kinds[scopedID{account: accountOf(sector.Account), id: id}] != "seller" {
				return fault.At(member, "%.80q is not one of crm.sellers in account %s", id, accountOf(sector.Account))
			}
			if slices.Contains(sector.Sellers[:j], id) {
				return fault.At(member, "%q is listed twice", id)
			}
		}
	}
	return nil
}

// ReadConfig decodes and checks the `crm` section, which is nil if the file has none.
func ReadConfig(section strictjson.Rest) (c Config, err error) {
	if section != nil {
		if err := section(&c); err != nil {
			return c, strictjson.Under("crm", err)
		}
	}
	return c, c.Validate()
}

// CheckSection checks the `crm` section, and what the config file's agents say of it.
func CheckSection(section strictjson.Rest, agents []*agent.Agent) error {
	c, err := ReadConfig(section)
	if err != nil {
		return err
	}
	for i, a := range agents {
		if err := c.CheckAgent(a); err != nil {
			return strictjson.Under(fmt.Sprintf("agents[%d]", i), err)
		}
	}
	return nil
}

// CheckAgent refuses an agent that books with someone c does not have.
func (c Config) CheckAgent(a *agent.Agent) error {
	account := accountOf(a.Account)
	if a.CRM.BookWith != "" && len(c.pool(account, a.CRM.BookWith)) == 0 {
		return fault.At("crm.bookWith", "%q is neither a seller nor a sector with sellers in account %s", a.CRM.BookWith, account)
	}
	return nil
}

func (c Config) sector(account, id string) (Sector, bool) {
	for _, sector := range c.Sectors {
		if accountOf(sector.Account) == account && sector.ID == id {
			return sector, true
		}
	}
	return Sector{}, false
}

// pool lists the sellers that an agent's bookWith stands for.
func (c Config) pool(account, bookWith string) (ids []string) {
	if sector, ok := c.sector(account, bookWith); ok {
		return sector.Sellers
	}
	for _, seller := range c.Sellers {
		if accountOf(seller.Account) == account && (bookWith == "" || seller.ID == bookWith) {
			ids = append(ids, seller.ID)
		}
	}
	return ids
}

func (c Config) stages() []string {
	if len(c.Stages) == 0 {
		return []string{"new", "qualified", "proposal", "won", "lost"}
	}
	return c.Stages
}

func (c Config) notice() time.Duration {
	if c.MinimumNotice == nil {
		return defaultNotice
	}
	return time.Duration(*c.MinimumNotice)
}

func (c Config) bookingDays() int { return cmp.Or(c.BookingDays, defaultBookingDays) }
