package channels

import (
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

func TestLiteralTextReachesBothChannels(t *testing.T) {
	const written = "The **box** is 40*30*20 cm, see arr[0](x).\n\n|Day|Hours|\n|-|-|\n|Mon|9-12<br>14-18|"
	s := startShop(t)
	card := item("cardV2", gt.Object{"title": "*New* 2*3", "description": gt.Object{"text": "9~12 and 14~18"}})
	s.model.Script(answer(say(written), card), answer(say(written), card))

	s.whatsApp("hi")
	s.meta.Await(t, 2)
	s.reply("2*3*4 = 24, in __init__.py")
	s.meta.Await(t, 3)
	s.equal(texts(s.meta.Sent()), "The *box* is 40*30*20 cm, see arr[0](x).\n\n*Day* | *Hours*\nMon | 9-12\n14-18"+
		"|`*New*` *2*3*\n\n9~12 and 14~18"+
		"|2*3*4 = 24, in `__init__.py`")

	s.sms("hi")
	s.twilio.Await(t, 1)
	s.reply("2*3*4 = 24, in __init__.py")
	s.twilio.Await(t, 2)
	s.equal(texts(s.twilio.Sent()), "The box is 40*30*20 cm, see arr[0](x).\n\nDay | Hours\nMon | 9-12\n14-18"+
		"\n\n*New* 2*3\n\n9~12 and 14~18"+
		"|2*3*4 = 24, in __init__.py")
}
