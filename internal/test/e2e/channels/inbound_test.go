package channels

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/turnway/turnway/internal/channels/channeltest"
	"github.com/turnway/turnway/internal/channels/twilio/twiliotest"
	"github.com/turnway/turnway/internal/channels/whatsapp/whatsapptest"
	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestWebhooksAreVerified(t *testing.T) {
	s := startShop(t)
	challenge := s.node.URL + "/channels/wa?hub.mode=subscribe&hub.challenge=42&hub.verify_token="
	right, _ := gt.Fetch(http.MethodGet, challenge+whatsapptest.VerifyToken, nil, "")
	wrong, _ := gt.Fetch(http.MethodGet, challenge+"other", nil, "")
	s.equal(fmt.Sprint(right.Status, right.Body, wrong.Status), "20042403")

	post := func(path string, header http.Header, body string) int {
		return channeltest.Post(t, s.node.URL+path, header, body).Status
	}
	form := twiliotest.SMS("SM1", adaPhone, "hi")
	large := `{"entry":[]}` + strings.Repeat(" ", 3<<20)
	s.equal(post("/channels/wa", whatsapptest.Signature("other", "{}"), "{}"), 403)
	s.equal(post("/channels/wa", whatsapptest.Signature(whatsapptest.AppSecret, "{"), "{"), 400)
	s.equal(post("/channels/wa", whatsapptest.Signature(whatsapptest.AppSecret, large), large), 200)
	s.equal(post("/channels/sms", http.Header{}, form.Encode()), 403)
	s.equal(post("/channels/sms", twiliotest.Signature(s.node.URL+"/channels/sms", form), form.Encode()+"&More=1"), 403)
	s.equal(post("/channels/none", http.Header{}, ""), 404)
	s.equal(len(s.sessions()), 0)
}

func TestTwilioBehindAProxy(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const public = "https://chat.example.com/channels/sms"
	s.setup.Config["publicUrl"] = "https://chat.example.com"
	s.start()
	form := twiliotest.SMS("SM1", adaPhone, "hi")
	s.equal(channeltest.Post(t, s.node.URL+"/channels/sms", twiliotest.Signature(public, form), form.Encode()).Status, 200)
	s.equal(s.twilio.Await(t, 1).Request.Get("StatusCallback").Str, public)
}

func TestABurstIsOneTurn(t *testing.T) {
	s := startShop(t, gt.Object{"burstWindow": "4s"})
	s.whatsApp("where is my parcel")
	time.Sleep(300 * time.Millisecond)
	s.whatsApp("order B12")
	s.meta.Await(t, 1)
	s.equal(len(s.model.Requests()), 1)
	s.equal(strings.Join(strings.Fields(strings.Join(s.model.Last().Texts("user"), " ")), " "), "where is my parcel order B12")
	s.equal(column(s.events("user_message"), "data.text"), "where is my parcel|order B12")
	testenv.Eventually(t, "two receipts", func() bool { return len(s.meta.Receipts()) == 2 })
	s.equal(s.meta.Receipts()[0].Get("typing_indicator.type").Str, "text")
}

func TestABatchHasASessionForEachSender(t *testing.T) {
	s := startShop(t)
	s.deliver(whatsapptest.Text("a", ada, "@cancel"), whatsapptest.Text("b", "US.9a", "start"), whatsapptest.Text("a", ada, "@cancel"))
	s.meta.Await(t, 2)
	for _, m := range s.meta.Sent() {
		s.equal(m.Request.Get("recipient").Exists(), m.To == "US.9a")
	}
	s.equal(len(s.sessions()), 2)
	s.equal(s.lastPrompt(), "@cancel")

	visit := s.node.Interact(t, "", gt.Object{"agentId": "shop", "convoId": s.session(), "prompt": "hello"})
	s.equal(visit.ErrorCode(), "")
	s.equal(s.model.Last().Contains("@cancel"), false)
	s.equal(len(s.sessions()), 3)
}

func TestASenderIsKnownByEitherAddress(t *testing.T) {
	s := startShop(t)
	both := func(userID string) gt.Object {
		m := whatsapptest.Text(s.nextID(), ada, "hi")
		m["from_user_id"] = userID
		return m
	}
	s.whatsApp("hi")
	s.deliver(both("US.1"))
	s.deliver(whatsapptest.Text(s.nextID(), "US.1", "hi"))
	s.equal(len(s.sessions()), 1)
	s.deliver(both("US.2")) // the number has a new owner
	s.equal(len(s.sessions()), 2)
}

func TestATapGivesTheWholeMessage(t *testing.T) {
	s := startShop(t)
	labels := []string{"Change my delivery address", "Change my delivery address for billing", strings.Repeat("Long ", 50) + "one"}
	s.model.Script(answer(say("What next?"), offer(labels...)))
	s.whatsApp("hi")
	sent := s.meta.Await(t, 1)
	s.equal(strings.Contains(sent.Text, "2. "+labels[1]), true)
	for i, button := range sent.Request.Get("interactive.action.buttons.#.reply").Array() {
		s.deliver(whatsapptest.Message(s.nextID(), ada, "interactive", gt.Object{"type": "button_reply", "button_reply": button.Value()}))
		s.meta.Await(t, i+2)
		s.equal(s.lastPrompt(), "I choose "+labels[i])
	}
	s.equal(len(s.meta.Sent()), 4)
}

func TestSMSChoices(t *testing.T) {
	s := startShop(t)
	s.model.Handle(func(modeltest.Request) modeltest.Reply { return answer(say("Go on?"), offer("Yes", "Cancel")) })
	for i, c := range [][2]string{{"2", "2"}, {"2", "I choose Cancel"}, {"YES", "I choose Yes"}, {"3", "3"}} {
		s.sms(c[0])
		s.twilio.Await(t, i+1)
		s.equal(s.lastPrompt(), c[1])
	}
}

func TestQuotesLocationsAndImages(t *testing.T) {
	s := startShop(t)
	s.deliver(whatsapptest.Message("l", ada, "location", gt.Object{"latitude": 51.5, "longitude": -0.12, "name": "Home"}))
	quoting := whatsapptest.Text("q", ada, "why?")
	quoting["context"] = gt.Object{"id": s.meta.Await(t, 1).ID}
	s.equal(s.lastPrompt(), "[Location: 51.5, -0.12] Home")
	s.awaitDeliveries("accepted")
	s.deliver(quoting)
	s.meta.Await(t, 2)
	s.equal(s.events("user_message")[1].Text("data.replyTo.messageContent"), modeltest.DefaultText)

	seesPhoto := func() {
		photo, _ := gt.Fetch(http.MethodGet, s.model.Last().Images()[0], nil, "")
		s.equal(string(photo.Body), string(channeltest.Photo))
	}
	s.deliver(whatsapptest.Message("i", ada, "image", gt.Object{"id": channeltest.PhotoID, "caption": "this one"}))
	s.meta.Await(t, 3)
	seesPhoto()
	mms := twiliotest.SMS("m", adaPhone, "")
	mms.Set("MediaUrl0", s.twilio.PhotoURL())
	mms.Set("MediaContentType0", "image/png")
	s.twilio.Deliver(t, s.node.URL+"/channels/sms", mms)
	s.twilio.Await(t, 1)
	seesPhoto()
}

func TestWhatCannotBeReadGetsAPoliteAnswer(t *testing.T) {
	s := startShop(t, gt.Object{"texts": gt.Object{"unsupported": "Text, please."}})
	for _, kind := range []string{"audio", "unsupported", "image", "audio"} {
		s.deliver(whatsapptest.Message(kind, ada, kind, gt.Object{"id": "gone"}))
	}
	s.awaitDeliveries("accepted", "accepted", "accepted")
	s.equal(texts(s.meta.Sent()), "Text, please.|Text, please.|Text, please.")
	s.equal(column(s.events("channel_notice"), "data.received"), "[audio]|[unsupported]|[image]")
	s.equal(len(s.model.Requests()), 0)
}

func TestAnOptOutHoldsForAPersonAndOutlivesTheSession(t *testing.T) {
	s := startShop(t)
	stop := twiliotest.SMS("stop", adaPhone, " Cancel ")
	s.twilio.Deliver(t, s.node.URL+"/channels/sms", stop)
	s.reply("Are you sure?")
	s.awaitDeliveries("suppressed")
	s.node.Must(t, key, "DELETE /shop/sessions/"+s.session(), nil)
	s.sms("hello?")
	s.reply("Hello")
	s.awaitDeliveries("suppressed")
	s.equal(s.twilio.Requests()+len(s.model.Requests()), 0)

	s.sms("yes")
	s.sms("HELP")
	s.equal(strings.Contains(s.twilio.Await(t, 1).Text, "STOP"), true)
	s.equal(column(s.events("channel_notice"), "data.kind"), "opted_out|started|help")
	s.equal(len(s.model.Requests()), 0)
}

func TestWhatsAppKeywords(t *testing.T) {
	s := startShop(t, gt.Object{"texts": gt.Object{"stopped": "Bye", "started": "Hi"}})
	stop := whatsapptest.Text("stop", ada, "stop")
	late := whatsapptest.Text("late", ada, "STOP")
	late["timestamp"] = fmt.Sprint(time.Now().Unix() - 60)
	s.deliver(stop)
	s.reply("Wait")
	s.awaitDeliveries("accepted", "suppressed")
	s.whatsApp("START")
	s.deliver(stop, late)
	s.whatsApp("cancel")
	s.meta.Await(t, 3)
	s.equal(texts(s.meta.Sent()), "Bye|Hi|"+modeltest.DefaultText)
	s.equal(column(s.events("consent"), "data.optedOut"), "true|false")
}

func TestAKeywordThatWasHalfStoredIsFinishedWhenItComesAgain(t *testing.T) {
	s := startShop(t, gt.Object{"texts": gt.Object{"stopped": "Bye", "started": "Hi"}})
	database := testenv.OpenDB(t, s.setup.Database)
	halfStore := func(optedOut int) {
		if _, err := database.Exec(t.Context(), `UPDATE channel_senders SET opted_out = $1`, optedOut); err != nil {
			t.Fatal(err)
		}
	}
	s.whatsApp("hi")
	s.awaitDeliveries("accepted")
	halfStore(1)
	s.whatsApp("STOP")
	s.whatsApp("STOP")
	s.awaitDeliveries("accepted", "accepted")
	halfStore(0)
	s.whatsApp("YES")
	s.meta.Await(t, 3)
	s.equal(texts(s.meta.Sent()), modeltest.DefaultText+"|Bye|Hi")
	s.equal(len(s.model.Requests()), 1)
}
