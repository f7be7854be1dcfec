package follow

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/telemetry"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/internal/turn/form"
	"github.com/turnway/turnway/uiengine"
)

const maxImages = 10

// ContactInputs name the inputs that reach the model with no placeholder, in every protocol.
var ContactInputs = []string{"userName", "userEmail", "userPhone"}

// An Input is what a client says to the agent.
type Input struct {
	Text    string
	Images  Images
	Answers *form.Answers
	ReplyTo *session.ReplyTo
	// Trigger starts a turn in place of a message, as session.TriggerStart does for the greeting.
	Trigger string
	// MID identifies the input. Repeating it stores nothing, and follows the turn that answered it.
	MID string
	// CheckRepeat, unless nil, is given the stored message's text if MID is known. Its error fails the request.
	CheckRepeat func(storedText string) error

	// Earlier is the conversation that a new session starts from. Only the model is given it.
	// It is ignored for a visitor.
	Earlier []uiengine.TurnProps

	// Inputs are session inputs to set. Shared names those that reach the model with no placeholder.
	Inputs map[string]any
	Shared []string

	// Channel is what the reply is sanitized for. Without one it is the web, or the
	// session's own if KeepChannel is set.
	Channel     string
	KeepChannel bool
	// Plain asks for Markdown in place of UI messages.
	Plain bool
	// AsFlow runs an agent without nodes as a flow of one start node.
	AsFlow bool
	// TraceParent, if set, replaces that of the Request's Credentials.
	TraceParent string
}

// Images are a message's images. Only NewImages makes any, so they are always checked.
type Images struct{ urls []string }

// NewImages checks the URLs of a message's images. path names them in an error.
func NewImages(path string, urls []string) (Images, error) {
	if len(urls) > maxImages {
		return Images{}, fault.At(path, "holds %d images, and the limit is %d", len(urls), maxImages)
	}
	for _, image := range urls {
		if !inlineImage.MatchString(image) && !isWebURL(image) {
			return Images{}, fault.At(path,
				"an image is an http or https URL, or a base64 data: URL of a PNG, JPEG, GIF or WebP")
		}
	}
	return Images{urls}, nil
}

var inlineImage = regexp.MustCompile(`^data:image/(png|jpeg|gif|webp);base64,`)

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" {
		return false
	}
	return parsed.Scheme == "http" || parsed.Scheme == "https"
}

// HasAttachments reports whether the Input has images or a form's answers.
func (in *Input) HasAttachments() bool {
	return len(in.Images.urls) > 0 || in.Answers != nil
}

// IsEmpty reports whether the Input would start no turn.
func (in *Input) IsEmpty() bool {
	return strings.TrimSpace(in.Text) == "" && in.Trigger == "" && !in.HasAttachments()
}

// turnInput returns the Input as the Engine takes it, from this caller.
func (f *Follower) turnInput(in *Input) turn.Input {
	message := session.UserMessage{
		MID:     in.MID,
		Images:  in.Images.urls,
		ReplyTo: in.ReplyTo,
		Inputs:  in.Inputs,
		Shared:  in.Shared,
		Options: session.TurnOptions{
			Origin:      in.Channel,
			Plain:       in.Plain,
			AsFlow:      in.AsFlow,
			TraceParent: telemetry.TraceParent(cmp.Or(in.TraceParent, f.traceParent)),
		},
	}
	if strings.TrimSpace(in.Text) != "" {
		message.Text = in.Text
	}
	// A session with no channel is on the web already.
	if in.Channel == "" && !in.KeepChannel && f.session.Origin != "" {
		message.Options.Origin = session.WebOrigin
	}

	return turn.Input{
		Agent:     f.agent,
		Sender:    f.sender(),
		Message:   message,
		Trigger:   in.Trigger,
		Answers:   in.Answers,
		Overrides: f.turnOverrides(),
	}
}
