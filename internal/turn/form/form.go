// Package form checks a user's answers against the form or input they were sent.
package form

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/uiengine"
)

const (
	path = "formSubmissionMetadata"
	// hidden stands wherever a password would.
	hidden = "••••••••"
)

// Answers are a request's formSubmissionMetadata.
type Answers struct {
	// MID names the form; without it, the latest that has the fields is meant.
	MID           string                `json:"mid"`
	Values        map[string]any        `json:"values"`
	SubmittedData []uiengine.FieldValue `json:"submittedData"`
}

type sent struct {
	mid, message string
	fields       []uiengine.Field
}

// Fill checks the answers and records them in m. Where they hold a password, it
// also clears the parts of m into which a client may have copied it.
func (a *Answers) Fill(m *session.UserMessage, window []session.Entry) error {
	values := map[string]any{}
	maps.Copy(values, a.Values)
	for _, pair := range a.SubmittedData {
		values[pair.FieldID] = pair.Value
	}
	form, err := a.find(window, values)
	if err != nil {
		return err
	}
	if id, found := form.stranger(values); found {
		return fault.At(path, "the form has no field %.100q", id)
	}
	m.Submission = &session.Submission{MID: form.mid, Values: []uiengine.FieldValue{}}
	var lines []string
	for _, field := range form.fields {
		value := values[field.ID]
		text, err := check(field, value)
		if err != nil {
			return fault.At(path+"."+field.ID, "%s %v", field.Label, err)
		}
		if text == "" {
			continue
		}
		if field.Type == "password" {
			m.Text = ""
			m.ReplyTo = nil
			maps.DeleteFunc(m.Inputs, func(_ string, input any) bool { return strings.Contains(fmt.Sprint(input), text) })
			value = hidden
			text = hidden
		}
		m.Submission.Values = append(m.Submission.Values, uiengine.FieldValue{FieldID: field.ID, Value: value})
		lines = append(lines, field.Label+": "+text)
	}
	m.Submission.Summary = cmp.Or(strings.Join(lines, "\n"), "(nothing filled in)")
	m.Text = cmp.Or(m.Text, form.message, m.Submission.Summary)
	return nil
}

func (a *Answers) find(window []session.Entry, values map[string]any) (sent, error) {
	var latest *sent
	for _, e := range slices.Backward(window) {
		turn, ok := e.Payload.(*session.AgentMessage)
		if !ok {
			continue
		}
		for _, message := range slices.Backward(turn.Props().Messages) {
			var form sent
			switch p := message.Item.Payload.(type) {
			case *uiengine.Form:
				form = sent{message.MID, p.OnSubmit.Message, p.Fields}
			case *uiengine.Input:
				form = sent{message.MID, p.OnSubmit.Message, []uiengine.Field{p.Field}}
			default:
				continue
			}
			if _, strange := form.stranger(values); a.MID == form.mid || a.MID == "" && !strange {
				return form, nil
			}
			latest = cmp.Or(latest, &form)
		}
	}
	switch {
	case a.MID != "":
		return sent{}, fault.At(path+".mid", "no form or input %.100q was sent in this session's recent turns", a.MID)
	case latest == nil:
		return sent{}, fault.At(path, "no form or input was sent in this session's recent turns")
	}
	return *latest, nil
}

// stranger returns the first id among values that is no field of the form.
func (s sent) stranger(values map[string]any) (id string, found bool) {
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(s.fields, func(f uiengine.Field) bool { return f.ID == id }) {
			return id, true
		}
	}
	return "", false
}
