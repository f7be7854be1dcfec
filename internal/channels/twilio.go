package channels

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/internal/session"
)

const (
	twilioOptedOut = 21610
	maxTwilioMedia = 10
)

// twilio speaks Twilio's Messaging API.
type twilio struct {
	config    Config
	publicURL string
}

var (
	twilioStatuses = map[string]string{
		"sent": session.DeliverySent, "delivered": session.DeliveryDelivered, "read": session.DeliveryRead,
		"undelivered": session.DeliveryFailed, "failed": session.DeliveryFailed,
	}
	twilioKeywords = map[string]render.Keyword{"STOP": render.Stop, "START": render.Start, "HELP": render.Help}
)

func (twilio) acknowledge(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/xml")
	_, _ = w.Write([]byte("<Response/>")) // a client that has left needs no answer
}

func (t twilio) read(r *http.Request, body []byte) ([]update, error) {
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "the body is not a form: %.200v", err)
	}
	signed := func(address string) bool {
		return hmac.Equal([]byte(r.Header.Get("X-Twilio-Signature")), []byte(twilioSignature(t.config.AuthToken, address, form)))
	}
	if addresses := t.addressesOf(r); !slices.ContainsFunc(addresses, signed) {
		return nil, fault.New(fault.Forbidden, "X-Twilio-Signature does not match %.200s; check the channel's authToken, and that publicUrl is the address that Twilio was given", addresses[0])
	}
	id := form.Get("MessageSid")
	if status := form.Get("MessageStatus"); status != "" && status != "received" {
		if twilioStatuses[status] == "" {
			return nil, nil
		}
		d := &session.Delivery{Status: twilioStatuses[status], MessageID: id}
		d.Code, _ = strconv.Atoi(form.Get("ErrorCode"))
		if d.Status == session.DeliveryFailed {
			d.Reason = cmp.Or(form.Get("ErrorMessage"), "Twilio reports the message as "+status)
		}
		return []update{{peer: address{phone: form.Get("To")}, status: d}}, nil
	}
	if id == "" || form.Get("From") == "" {
		return nil, fault.New(fault.InvalidRequest, "a message needs MessageSid and From")
	}
	in := &inbound{id: id, text: form.Get("Body"), at: time.Now(), keyword: twilioKeywords[form.Get("OptOutType")]}
	for i := range maxTwilioMedia {
		n := strconv.Itoa(i)
		if media, kind := form.Get("MediaUrl"+n), form.Get("MediaContentType"+n); strings.HasPrefix(kind, "image/") {
			in.images = append(in.images, media)
		} else if media != "" {
			in.unreadable = cmp.Or(kind, "file")
		}
	}
	return []update{{peer: address{phone: form.Get("From")}, message: in}}, nil
}

// addressesOf returns the URL that Twilio asked for, as it is and then with its
// port removed or added, as Twilio signs either.
func (t twilio) addressesOf(r *http.Request) []string {
	forwarded := func(name string) string {
		first, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
		return first
	}
	address := cmp.Or(t.publicURL, cmp.Or(forwarded("Proto"), "http")+"://"+cmp.Or(forwarded("Host"), r.Host)) + r.RequestURI
	u, err := url.Parse(address)
	if err != nil {
		return []string{address}
	}
	other := strings.TrimSuffix(u.Host, ":"+u.Port())
	if u.Port() == "" {
		other += map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	}
	return []string{address, strings.Replace(address, u.Host, other, 1)}
}

func twilioSignature(token, address string, form url.Values) string {
	mac := hmac.New(sha1.New, []byte(token))
	mac.Write([]byte(address))
	for _, name := range slices.Sorted(maps.Keys(form)) {
		for _, value := range slices.Compact(slices.Sorted(slices.Values(form[name]))) {
			mac.Write([]byte(name + value))
		}
	}
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func (t twilio) form(to address, m render.Message) url.Values {
	form := url.Values{}
	for name, value := range map[string]string{
		"To": to.phone, "From": t.config.From, "MessagingServiceSid": t.config.MessagingServiceSID, "Body": m.Text, "MediaUrl": m.Image,
	} {
		if value != "" {
			form.Set(name, value)
		}
	}
	if t.publicURL != "" { // Twilio refuses a message whose callback it cannot reach
		form.Set("StatusCallback", t.publicURL+Path+t.config.ID)
	}
	return form
}

func (t twilio) send(ctx context.Context, to address, m render.Message) outcome {
	header := t.credentials()
	header.Set("Content-Type", "application/x-www-form-urlencoded")
	target := t.config.BaseURL + "/2010-04-01/Accounts/" + url.PathEscape(t.config.AccountSID) + "/Messages.json"
	status, body, lost := post(ctx, target, header, strings.NewReader(t.form(to, m).Encode()))
	if lost != nil {
		return *lost
	}
	var answer struct {
		SID, Message string
		Code         int
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page is judged by its status
	if status < 300 && answer.SID != "" {
		return outcome{status: session.DeliveryAccepted, messageID: answer.SID}
	}
	return judged(status, answer.Code, answer.Message)
}

func (t twilio) download(ctx context.Context, media string) ([]byte, error) {
	if !strings.HasPrefix(media, t.config.BaseURL+"/") {
		return nil, errors.New("its URL is not under the channel's baseUrl")
	}
	return fetch(ctx, media, t.credentials())
}

func (t twilio) credentials() http.Header {
	return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(t.config.AccountSID+":"+t.config.AuthToken))}}
}
