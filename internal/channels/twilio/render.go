package twilio

import (
	"github.com/turnway/turnway/gateway/channel"
	"github.com/turnway/turnway/internal/channels/render"
	"github.com/turnway/turnway/uiengine"
)

const maxBody = 1600

// bodyUnits counts a character in whichever of the two encodings makes it larger.
var bodyUnits render.Measure = func(r rune) int {
	return max(septets(r), render.UTF16Units(r))
}

// Render implements channel.Renderer.
func (a *adapter) Render(turn uiengine.TurnProps) channel.Reply {
	plain := render.Plain{Keywords: keywords, Split: splitBody, CanAttach: a.canAttach}
	reply := plain.Render(turn)
	for i := range reply.Messages {
		message := &reply.Messages[i]
		if message.Kind == channel.KindText {
			message.Encoding, message.Segments = segments(message.Text)
		}
	}
	return reply
}

// splitBody first replaces typographic punctuation, which alone would make a
// message UCS-2 and so double its price.
func splitBody(text string) []string {
	return bodyUnits.Split(render.PlainPunctuation(text), maxBody)
}

func (a *adapter) canAttach(imageURL string) bool {
	return !a.config.ImagesAsLinks && render.HasExtension(imageURL, ".jpg", ".jpeg", ".png", ".gif")
}
