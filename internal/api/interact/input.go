package interact

import (
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
)

const maxOriginBytes = 64

// input returns what the request says to the agent, which may be nothing.
func (r *Request) input() (in follow.Input, err error) {
	in = follow.Input{
		Text:        r.Prompt,
		Answers:     r.Answers,
		ReplyTo:     r.ReplyTo,
		MID:         r.ActionMetadata.MID,
		Inputs:      r.sessionInputs(),
		Shared:      r.sharedInputs(),
		Plain:       r.DisableUIEngine,
		AsFlow:      r.V2,
		TraceParent: r.TraceParent,
	}

	if r.MessageType == "visual" {
		in.Images, err = follow.NewImages("visualPayload", r.imageURLs())
		if err != nil {
			return in, err
		}
		caption := r.VisualPayload.Message
		if !strings.Contains(in.Text, caption) {
			in.Text = strings.TrimSpace(in.Text + "\n\n" + caption)
		}
	}
	if r.Prompt == startPrompt && !r.Literal && !in.HasAttachments() {
		in.Trigger = session.TriggerStart
	}

	in.Channel, err = r.channel()
	return in, err
}

// imageURLs joins visualPayload's image and images. Clients may list the first in both.
func (r *Request) imageURLs() (urls []string) {
	first := r.VisualPayload.Image
	if first != "" {
		urls = append(urls, first)
	}
	for _, url := range r.VisualPayload.Images {
		if url != first {
			urls = append(urls, url)
		}
	}
	return urls
}

// channel returns lightConvoData.origin, or "" if there is none.
func (r *Request) channel() (string, error) {
	given := r.LightConvoData["origin"]
	if given == nil {
		return "", nil
	}
	origin, isText := given.(string)
	if !isText || len(origin) > maxOriginBytes {
		return "", fault.At("lightConvoData.origin", "must be a channel's name, such as web-chat or whatsapp")
	}
	return strings.ToLower(strings.TrimSpace(origin)), nil
}

// sessionInputs returns the members of lightConvoData but origin, and beneath them
// those of its capturedVariables.
func (r *Request) sessionInputs() map[string]any {
	inputs := maps.Clone(r.LightConvoData)
	if captured, ok := inputs["capturedVariables"].(map[string]any); ok {
		delete(inputs, "capturedVariables")
		for name, value := range captured {
			if inputs[name] == nil {
				inputs[name] = value
			}
		}
	}
	maps.DeleteFunc(inputs, func(name string, value any) bool { return name == "origin" || value == nil })
	return inputs
}

// sharedInputs names the members of lightConvoData that need no placeholder to reach the model.
func (r *Request) sharedInputs() (names []string) {
	for _, name := range follow.ContactInputs {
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
