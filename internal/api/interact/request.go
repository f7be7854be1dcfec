package interact

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn"
	"github.com/turnway/turnway/internal/turn/form"
)

const (
	maxImages      = 10
	maxOriginBytes = 64
	webOrigin      = "web-chat"
)

type request struct {
	AgentID   string `json:"agentId"`
	ConvoID   string `json:"convoId"`
	SessionID string `json:"sessionId"`
	Token     string `json:"token"`
	Bucket    string `json:"bucket"`
	// TraceParent is for browsers, which cannot set the header.
	TraceParent string `json:"traceparent"`

	Prompt        string `json:"prompt"`
	Literal       bool   `json:"literal"`
	MessageType   string `json:"messageType"`
	VisualPayload struct {
		Image   string   `json:"image"`
		Images  []string `json:"images"`
		Message string   `json:"message"`
	} `json:"visualPayload"`
	ReplyTo        *session.ReplyTo `json:"replyTo"`
	Answers        *form.Answers    `json:"formSubmissionMetadata"`
	ActionMetadata struct {
		MID string `json:"mid"`
	} `json:"actionMetadata"`
	ReviewDecision *session.ReviewDecision `json:"reviewDecision"`
	LightConvoData map[string]any          `json:"lightConvoData"`

	DisableUIEngine bool `json:"disableUiEngine"`
	V2              bool `json:"v2"`
	IsTest          bool `json:"isTest"`
	IsLLMStudio     bool `json:"isLLMStudio"`
	Patches         bool `json:"patches"`

	// The editors' fields stay unread until the caller is known to be no visitor.
	AgentData            json.RawMessage `json:"agentData"`
	AgentProfileID       json.RawMessage `json:"agentProfileId"`
	WorkspaceData        json.RawMessage `json:"workspaceData"`
	VariablesOverrides   json.RawMessage `json:"variablesOverrides"`
	InitNodesOptions     json.RawMessage `json:"initNodesOptions"`
	TurnsHistory         json.RawMessage `json:"turnsHistory"`
	DisableRecordHistory json.RawMessage `json:"disableRecordHistory"`
	KBPreview            json.RawMessage `json:"kbPreview"`
	ToolTest             json.RawMessage `json:"toolTest"`
}

// Warm compiles the codecs that every request uses.
func Warm() { jsonx.Warm(&request{}, &metadata{}) }

func parse(message []byte) (*request, error) {
	var r request
	if err := socket.Decode("", message, &r); err != nil {
		return nil, err
	}
	if r.AgentID == "" {
		return nil, fault.At("agentId", "is required")
	}
	if r.ConvoID == "" {
		return nil, fault.At("convoId", "is required; the same one continues a conversation")
	}
	return &r, nil
}

// command returns the argument of a special prompt, such as "@cancel:reason".
func (r *request) command(name string) (argument string, ok bool) {
	given, argument, _ := strings.Cut(r.Prompt, ":")
	return strings.TrimSpace(argument), given == name && !r.Literal
}

// input returns what the request says to the agent, and whether that is anything.
func (r *request) input(s *session.Session) (in turn.Input, says bool, err error) {
	m := session.UserMessage{Text: r.Prompt, MID: r.ActionMetadata.MID, ReplyTo: r.ReplyTo}
	if r.MessageType == "visual" {
		m.Images, err = r.images()
		if err != nil {
			return in, false, err
		}
		if caption := r.VisualPayload.Message; !strings.Contains(m.Text, caption) {
			m.Text = strings.TrimSpace(m.Text + "\n\n" + caption)
		}
	}
	if strings.TrimSpace(m.Text) == "" {
		m.Text = ""
	}
	m.Options = session.TurnOptions{Plain: r.DisableUIEngine, AsFlow: r.V2}
	m.Options.Origin, m.Inputs, err = r.convoData()
	m.Shared = r.sharedInputs()
	if m.Options.Origin == "" && s.Origin != "" {
		m.Options.Origin = webOrigin
	}
	in = turn.Input{Message: m, Answers: r.Answers}
	attaches := len(m.Images) > 0 || r.Answers != nil
	if r.Prompt == "start" && !r.Literal && !attaches {
		in.Trigger = session.TriggerStart
	}
	return in, m.Text != "" || attaches, err
}

var inlineImage = regexp.MustCompile(`^data:image/(png|jpeg|gif|webp);base64,`)

func (r *request) images() (images []string, err error) {
	if first := r.VisualPayload.Image; first != "" {
		images = append(images, first)
	}
	for _, image := range r.VisualPayload.Images {
		if image != r.VisualPayload.Image {
			images = append(images, image)
		}
	}
	if len(images) > maxImages {
		return nil, fault.At("visualPayload", "holds %d images, and the limit is %d", len(images), maxImages)
	}
	for _, image := range images {
		if inlineImage.MatchString(image) {
			continue
		}
		if u, err := url.Parse(image); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			return nil, fault.At("visualPayload", "an image is an http or https URL, or a base64 data: URL of a PNG, JPEG, GIF or WebP")
		}
	}
	return images, nil
}

// convoData splits lightConvoData into the channel and the session's inputs.
func (r *request) convoData() (origin string, inputs map[string]any, err error) {
	origin, isText := r.LightConvoData["origin"].(string)
	if !isText && r.LightConvoData["origin"] != nil || len(origin) > maxOriginBytes {
		return "", nil, fault.At("lightConvoData.origin", "must be a channel's name, such as web-chat or whatsapp")
	}
	inputs = maps.Clone(r.LightConvoData)
	if captured, ok := inputs["capturedVariables"].(map[string]any); ok {
		delete(inputs, "capturedVariables")
		for name, value := range captured {
			if inputs[name] == nil {
				inputs[name] = value
			}
		}
	}
	maps.DeleteFunc(inputs, func(name string, value any) bool { return name == "origin" || value == nil })
	return strings.ToLower(strings.TrimSpace(origin)), inputs, nil
}

// sharedInputs names the members of lightConvoData that need no placeholder to reach the model.
func (r *request) sharedInputs() (names []string) {
	for _, name := range []string{"userName", "userEmail", "userPhone"} {
		if r.LightConvoData[name] != nil {
			names = append(names, name)
		}
	}
	captured, _ := r.LightConvoData["capturedVariables"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(captured)) {
		if r.LightConvoData[name] == nil { // otherwise the input is that member's
			names = append(names, name)
		}
	}
	return names
}

func (r *request) sessionID() string { return cmp.Or(r.SessionID, r.ConvoID) }
