package crm

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/internal/tools"
)

type letter struct {
	to   []string
	data []byte
}

// A mailSession takes mail only after a login.
type mailSession struct {
	letter
	conn     *smtp.Conn
	inbox    chan<- letter
	answer   func(*smtp.Conn) error
	loggedIn bool
}

func (m *mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }
func (m *mailSession) Reset()                   { m.letter = letter{} }
func (m *mailSession) Logout() error            { return nil }

func (m *mailSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, _, password string) error {
		m.loggedIn = password == "hunter2"
		if !m.loggedIn {
			return errors.New(password + " is wrong")
		}
		return nil
	}), nil
}

func (m *mailSession) Mail(string, *smtp.MailOptions) error {
	if !m.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (m *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	m.to = append(m.to, to)
	return nil
}

func (m *mailSession) Data(r io.Reader) (err error) {
	m.data, err = io.ReadAll(r)
	m.inbox <- m.letter
	if m.answer != nil {
		return m.answer(m.conn)
	}
	return err
}

// startMail points the fixture at a loopback server. answer, if set, replies to each message.
func (f *fixture) startMail(answer func(*smtp.Conn) error) chan letter {
	return f.startMailWith(securityNone, nil, answer)
}

// startMailWith takes a login only over TLS, unless security is none.
func (f *fixture) startMailWith(security string, identity *tls.Config, answer func(*smtp.Conn) error) chan letter {
	inbox := make(chan letter, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		return &mailSession{conn: conn, inbox: inbox, answer: answer}, nil
	}))
	server.AllowInsecureAuth = security == securityNone
	server.TLSConfig = identity
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	if security == securityTLS {
		listener = tls.NewListener(listener, identity)
	}
	go func() { _ = server.Serve(listener) }()
	f.t.Cleanup(func() { _ = listener.Close() })
	f.Config.SMTP = &SMTP{
		Host:     "127.0.0.1",
		Port:     listener.Addr().(*net.TCPAddr).Port,
		From:     "Shop <hello@shop.example>",
		Username: "shop",
		Password: "hunter2",
		Security: security,
	}
	return inbox
}

func TestEmailArrivesWithALineBreakInItsSubjectMadeHarmless(t *testing.T) {
	f := newFixture(t, testenv.SQLitePath(t))
	inbox := f.startMail(nil)
	f.call("agent_send_email", `{"contact_id":%q,"subject":"Grüße\r\nBcc: eve@example.com","body":"東京\n.\nbye"}`, f.newContact()).
		has("@shop.example")
	got := <-inbox
	message, err := mail.ReadMessage(bytes.NewReader(got.data))
	f.must(err)
	subject, _ := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	body, _ := io.ReadAll(quotedprintable.NewReader(message.Body))
	if !slices.Equal(got.to, []string{"ada@example.com"}) || message.Header.Get("Bcc") != "" ||
		subject != "Grüße Bcc: eve@example.com" || strings.TrimSpace(string(body)) != "東京\r\n.\r\nbye" {
		t.Errorf("to %v:\n%s", got.to, got.data)
	}
}

func TestEmailOverTLSGoesOnlyToATrustedServer(t *testing.T) {
	const args = `{"subject":"a","body":"b"}`
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	f := newFixture(t, testenv.SQLitePath(t))
	s := session("s")
	s.ContactID = f.newContact()
	for _, security := range []string{securityStartTLS, securityTLS} {
		inbox := f.startMailWith(security, &tls.Config{Certificates: lender.TLS.Certificates}, nil)
		f.act(tools.StatusError, s, "send_email", args).has(string(EmailFailed), "certificate")
		f.Config.SMTP.roots = roots
		f.act(tools.StatusOK, s, "send_email", args)
		f.Config.SMTP.Host = "localhost" // which the certificate does not name
		f.act(tools.StatusError, s, "send_email", args).has(string(EmailFailed), "certificate")
		if len(inbox) != 1 {
			t.Errorf("%s: %d emails arrived, want 1", security, len(inbox))
		}
	}
}

func TestEmailThatFails(t *testing.T) {
	const args = `{"subject":"a","body":"b"}`
	f := newFixture(t, testenv.SQLitePath(t))
	s := session("s")
	f.act(tools.StatusError, s, "send_email", args).has("no email address")
	s.ContactID = f.newContact()
	f.act(tools.StatusError, s, "send_email", args).has(string(NotConfigured))

	f.startMail(func(*smtp.Conn) error { return &smtp.SMTPError{Code: 554, Message: "looks like spam"} })
	f.act(tools.StatusError, s, "send_email", args).has("looks like spam")

	inbox := f.startMail(func(conn *smtp.Conn) error { return conn.Conn().Close() })
	f.act(tools.StatusUnknown, s, "send_email", args).has(string(OutcomeUnknown))
	for _, security := range []string{securityStartTLS, securityTLS} { // the server offers neither
		f.Config.SMTP.Security = security
		f.act(tools.StatusError, s, "send_email", args).has(string(EmailFailed))
	}
	f.Config.SMTP.Security = ""
	f.Config.SMTP.Password = "guess123"
	_, err := f.try("agent_send_email", `{"contact_id":%q,"subject":"a","body":"b"}`, s.ContactID)
	if !fault.Is(err, EmailFailed) || strings.Contains(err.Error(), "guess123") || len(inbox) != 1 {
		t.Errorf("a wrong password gave %v; %d emails arrived in all", err, len(inbox))
	}
}
