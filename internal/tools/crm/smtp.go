package crm

import (
	"cmp"
	"crypto/x509"
	"net/mail"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
)

// The ways to secure a connection to the mail server.
const (
	securityStartTLS = "starttls"
	securityTLS      = "tls"
	securityNone     = "none"
)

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
