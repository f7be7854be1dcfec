package crm

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/turnway/turnway/internal/base/fault"
)

const smtpTimeout = 25 * time.Second

func (s *Service) sendEmail(ctx context.Context, r *request) (any, error) {
	c, err := s.recipient(ctx, r)
	if err != nil {
		return nil, err
	}

	subject := oneLine(r.Subject)
	output := object{"sent": true, "to": c.Email, "subject": subject}
	switch {
	case r.scope.Sandbox:
		r.simulated = true
		if c.Email == "" {
			output["warning"] = "the contact has no email address, so this would fail in a live chat"
		}
		return output, nil
	case c.Email == "":
		return nil, fault.New(fault.InvalidRequest, "the contact has no email address; set its email field first")
	case r.DryRun:
		if s.Config.SMTP == nil {
			output["warning"] = "crm.smtp is not configured, so a real call would fail"
		}
		return output, nil
	case s.Config.SMTP == nil:
		return nil, fault.New(NotConfigured, "this server sends no email; add crm.smtp to the config file")
	}

	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(s.Config.SMTP.From), message.To(c.Email)); err != nil {
		return nil, fault.New(fault.InvalidRequest, "the email cannot be addressed: %v", err)
	}
	message.Subject(subject)
	message.SetBodyString(mail.TypeTextPlain, r.Body)
	message.SetMessageIDWithValue(s.newID("mail") + "@" + domainOf(s.Config.SMTP.From))
	output["message_id"] = message.GetMessageID()
	return output, s.Config.SMTP.send(ctx, message)
}

// recipient reads the contact as a write would, so that a call from an erased session
// cannot send to the contact of a later session with the same id.
func (s *Service) recipient(ctx context.Context, r *request) (c Contact, err error) {
	err = s.write(ctx, true, func(ctx context.Context, tx transaction) error {
		c, _, err = lookUp(ctx, tx, refOf(r.scope), "")
		return err
	})
	return c, err
}

func domainOf(address string) string {
	return strings.Trim(address[strings.LastIndex(address, "@")+1:], "> ")
}

// send makes one attempt, on a connection that ends with ctx.
func (m *SMTP) send(ctx context.Context, message *mail.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, smtpTimeout)
	defer cancel()

	client, err := m.newClient(ctx)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if err == nil || message.IsDelivered() {
		return nil
	}
	return m.sendFault(err)
}

// newClient returns a client whose connection is closed when ctx ends.
func (m *SMTP) newClient(ctx context.Context) (*mail.Client, error) {
	tlsConfig := &tls.Config{ServerName: m.Host, RootCAs: m.roots}
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if m.security() == securityTLS {
			return tls.Client(conn, tlsConfig), nil
		}
		return conn, nil
	}

	policy := mail.NoTLS
	if m.security() == securityStartTLS {
		policy = mail.TLSMandatory
	}
	options := []mail.Option{
		mail.WithTLSPolicy(policy),
		mail.WithTLSConfig(tlsConfig),
		mail.WithPort(m.port()),
		mail.WithTimeout(smtpTimeout),
		mail.WithDialContextFunc(dial),
	}
	if m.Username != "" {
		options = append(options, mail.WithUsername(m.Username), mail.WithPassword(m.Password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return mail.NewClient(m.Host, options...)
}

// sendFault describes a failed attempt, without the password.
func (m *SMTP) sendFault(err error) error {
	sendErr, ok := errors.AsType[*mail.SendError](err)
	unanswered := ok && sendErr.Reason == mail.ErrSMTPDataClose && sendErr.ErrorCode() == 0
	if unanswered {
		return fault.New(OutcomeUnknown,
			"the mail server took the email and did not answer; it may or may not have been sent, so do not send it again")
	}

	reason := oneLine(err.Error())
	if m.Password != "" {
		reason = strings.ReplaceAll(reason, m.Password, "[redacted]")
	}
	return fault.New(EmailFailed, "the email was not sent: %.500s", reason)
}
