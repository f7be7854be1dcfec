package crm

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/strictjson"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	defaultNotice      = time.Hour
	defaultBookingDays = 30
	maxBookingDays     = 366
)

// The ways to secure a connection to the mail server.
const (
	securityStartTLS = "starttls"
	securityTLS      = "tls"
	securityNone     = "none"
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

// SMTP is the server through which email is sent.
type SMTP struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Username string `json:"username"`
	Password string `json:"password"`
	From     string `json:"from"`
	Security string `json:"security"`

	roots *x509.CertPool // nil for the system's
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
	kinds := map[[2]string]string{}
	claim := func(path, account, id, kind string) error {
		key := [2]string{accountOf(account), id}
		if kinds[key] != "" {
			return fault.At(path+".id", "%q is already the id of a %s", id, kinds[key])
		}
		kinds[key] = kind
		return cmp.Or(keys.CheckName(path+".id", id), keys.CheckName(path+".account", key[0]))
	}
	for i, seller := range c.Sellers {
		path := fmt.Sprintf("crm.sellers[%d]", i)
		_, err := seller.parse(path)
		if err = cmp.Or(claim(path, seller.Account, seller.ID, "seller"), err); err != nil {
			return err
		}
	}
	for i, sector := range c.Sectors {
		path := fmt.Sprintf("crm.sectors[%d]", i)
		if err := claim(path, sector.Account, sector.ID, "sector"); err != nil {
			return err
		}
		for j, id := range sector.Sellers {
			member := fmt.Sprintf("%s.sellers[%d]", path, j)
			if kinds[[2]string{accountOf(sector.Account), id}] != "seller" {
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
	if a.CRM.BookWith != "" && len(c.pool(accountOf(a.Account), a.CRM.BookWith)) == 0 {
		return fault.At("crm.bookWith", "%q is neither a seller nor a sector with sellers in account %s", a.CRM.BookWith, accountOf(a.Account))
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

func (m *SMTP) validate() error {
	if m == nil {
		return nil
	}
	_, badFrom := mail.ParseAddress(m.From)
	switch {
	case m.Host == "" || strings.ContainsAny(m.Host, ":/ "):
		return fault.At("crm.smtp.host", "give the mail server's name alone, such as smtp.example.com; its port goes in port")
	case m.Port < 0 || m.Port > 65535:
		return fault.At("crm.smtp.port", "must be from 1 to 65535")
	case badFrom != nil:
		return fault.At("crm.smtp.from", "give the sender's address, such as Shop <hello@shop.example>")
	case !slices.Contains([]string{"", securityStartTLS, securityTLS, securityNone}, m.Security):
		return fault.At("crm.smtp.security", "%.80q is not one of starttls, tls, none", m.Security)
	case (m.Username == "") != (m.Password == ""):
		return fault.At("crm.smtp", "give both username and password, or neither")
	case m.Username != "" && m.Security == securityNone && !m.local():
		return fault.At("crm.smtp.security", "a password is not sent unencrypted to another machine; use starttls or tls")
	}
	return nil
}

func (m *SMTP) local() bool { return m.Host == "localhost" || m.Host == "127.0.0.1" }

func (m *SMTP) port() int {
	if m.Security == securityTLS {
		return cmp.Or(m.Port, 465)
	}
	return cmp.Or(m.Port, 587)
}

func (m *SMTP) security() string {
	switch {
	case m.Security != "":
		return m.Security
	case m.Port == 465:
		return securityTLS
	case m.local():
		return securityNone
	}
	return securityStartTLS
}
