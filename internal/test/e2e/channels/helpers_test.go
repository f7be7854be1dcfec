package channels

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/channels/channeltest"
	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

const (
	ada      = "15550101"
	adaPhone = "+" + ada
)

var key = gt.KeyOf("ana")

func TestMain(m *testing.M) {
	testenv.Parallelism(8)
	m.Run()
}

// A shop is one agent on the channels wa and sms.
type shop struct {
	*testing.T
	node   *gt.Node
	setup  gt.Setup
	model  *modeltest.Server
	meta   *whatsapptest.Server
	twilio *twiliotest.Server
	sends  int
}

// newShop makes a shop without starting it. Its turns and sends do not wait.
func newShop(t *testing.T, whatsApp ...gt.Object) *shop {
	s := &shop{T: t, model: modeltest.Start(t), meta: whatsapptest.Start(t), twilio: twiliotest.Start(t)}
	noDelay := []gt.Object{{"burstWindow": "0s", "orderWait": "0s"}}
	s.setup = gt.Setup{Model: s.model, Database: testenv.SQLitePath(t), Config: gt.Object{
		"keys": []gt.Object{gt.User("ana")},
		"agents": []gt.Object{{
			"id":              "shop",
			"owner":           "ana",
			"public":          true,
			"uiEngine":        true,
			"urlPolicy":       "any",
			"fallbackMessage": "Try later.",
		}},
		"channels": []gt.Object{
			s.meta.Config("wa", "shop", append(noDelay, whatsApp...)...),
			s.twilio.Config("sms", "shop", noDelay...),
		},
	}}
	return s
}

func (s *shop) start() *shop {
	s.node = gt.Start(s.T, s.setup)
	return s
}

// startShop makes the test parallel.
func startShop(t *testing.T, whatsApp ...gt.Object) *shop {
	t.Parallel()
	return newShop(t, whatsApp...).start()
}

func (s *shop) nextID() string {
	s.sends++
	return fmt.Sprint("in", s.sends)
}

func (s *shop) deliver(updates ...gt.Object) {
	s.Helper()
	r := s.meta.Deliver(s, s.node.URL+"/channels/wa", updates...)
	if r.Status != http.StatusOK {
		s.Fatalf("webhook: %+v", r)
	}
}

func (s *shop) whatsApp(text string) { s.deliver(whatsapptest.Text(s.nextID(), ada, text)) }

func (s *shop) sms(text string) {
	s.Helper()
	r := s.twilio.Deliver(s, s.node.URL+"/channels/sms", twiliotest.SMS(s.nextID(), adaPhone, text))
	if r.Body != "<Response/>" {
		s.Fatalf("webhook: %+v", r)
	}
}

func (s *shop) sessions() []gt.JSON {
	return s.node.Must(s, key, "GET /shop/sessions", nil).List("data")
}

// session is the id of the one with the latest activity.
func (s *shop) session() string { return s.sessions()[0].Text("sessionId") }

func (s *shop) events(kind string) []gt.JSON {
	return gt.OfType(s.node.Events(s, key, "shop", s.session()), kind)
}

func (s *shop) reply(text string) {
	s.node.Must(s, key, "POST /shop/sessions/"+s.session()+"/reply", gt.Object{"text": text})
}

// awaitDeliveries waits for as many deliveries as there are statuses, and compares them.
func (s *shop) awaitDeliveries(statuses ...string) (deliveries []gt.JSON) {
	s.Helper()
	testenv.Eventually(s, fmt.Sprint(statuses), func() bool {
		deliveries = s.events("delivery")
		return len(deliveries) >= len(statuses)
	})
	s.equal(column(deliveries, "data.status"), strings.Join(statuses, "|"))
	return deliveries
}

func column(rows []gt.JSON, path string) string {
	var values []string
	for _, row := range rows {
		values = append(values, row.Text(path))
	}
	return strings.Join(values, "|")
}

func texts(sent []channeltest.Sent) string {
	var values []string
	for _, m := range sent {
		values = append(values, m.Text)
	}
	return strings.Join(values, "|")
}

func (s *shop) equal(got, want any) {
	s.Helper()
	if got != want {
		s.Errorf("got %#v, want %#v", got, want)
	}
}

func (s *shop) lastPrompt() string { return s.model.Last().LastMessage().Text }

func item(kind string, payload gt.Object) gt.Object {
	return gt.Object{"type": kind, "payload": payload}
}

func say(text string) gt.Object { return item("text", gt.Object{"message": text}) }

// offer gives each button the message "I choose LABEL".
func offer(labels ...string) gt.Object {
	var buttons []gt.Object
	for _, label := range labels {
		request := item("text", gt.Object{"message": "I choose " + label})
		buttons = append(buttons, gt.Object{"name": label, "request": request})
	}
	return item("choice", gt.Object{"buttons": buttons})
}

func answer(items ...gt.Object) modeltest.Reply {
	output, _ := json.Marshal(items)
	return modeltest.Tokens(string(output))
}
