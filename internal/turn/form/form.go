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
	errorPath = "formSubmissionMetadata"
	// passwordMask is stored in place of a password.
	passwordMask = "••••••••"
)

// Answers are a request's formSubmissionMetadata.
type Answers struct {
	// MID names the form; without it, the latest that has the fields is meant.
	MID           string                `json:"mid"`
	Values        map[string]any        `json:"values"`
	SubmittedData []uiengine.FieldValue `json:"submittedData"`
}

// A sentForm is a form, or a single input, that the agent sent to the user.
type sentForm struct {
	mid string
	// submitMessage is the text of the user's message, if they give none.
	submitMessage string
	fields        []uiengine.Field
}

// Fill checks the answers and records them in m. Where they hold a password, it
// also clears the parts of m into which a client may have copied it.
func (a *Answers) Fill(m *session.UserMessage, window []session.Entry) error {
	values := map[string]any{}
	maps.Copy(values, a.Values)
	for _, pair := range a.SubmittedData {
		values[pair.FieldID] = pair.Value
	}

	form, err := a.findForm(window, values)
	if err != nil {
		return err
	}
	if id, found := form.unknownField(values); found {
		return fault.At(errorPath, "the form has no field %.100q", id)
	}

	m.Submission = &session.Submission{MID: form.mid, Values: []uiengine.FieldValue{}}
	var lines []string
	for _, field := range form.fields {
		value := values[field.ID]
		text, err := check(field, value)
		if err != nil {
			return fault.At(errorPath+"."+field.ID, "%s %v", field.Label, err)
		}
		if text == "" {
			continue
		}
		if field.Type == "password" {
			erasePassword(m, text)
			value = passwordMask
			text = passwordMask
		}
		m.Submission.Values = append(m.Submission.Values, uiengine.FieldValue{FieldID: field.ID, Value: value})
		lines = append(lines, field.Label+": "+text)
	}

	m.Submission.Summary = cmp.Or(strings.Join(lines, "\n"), "(nothing filled in)")
	m.Text = cmp.Or(m.Text, form.submitMessage, m.Submission.Summary)
	return nil
}

func erasePassword(m *session.UserMessage, password string) {
	m.Text = ""
	m.ReplyTo = nil
	maps.DeleteFunc(m.Inputs, func(_ string, input any) bool {
		return strings.Contains(fmt.Sprint(input), password)
	})
}

// findForm returns the form that the answers are for. If they name none and fit none, it is the latest.
func (a *Answers) findForm(window []session.Entry, values map[string]any) (sentForm, error) {
	var latest *sentForm
	for _, e := range slices.Backward(window) {
		turn, ok := e.Payload.(*session.AgentMessage)
		if !ok {
			continue
		}
		for _, message := range slices.Backward(turn.Props().Messages) {
			form := sentForm{mid: message.MID}
			switch p := message.Item.Payload.(type) {
			case *uiengine.Form:
				form.submitMessage = p.OnSubmit.Message
				form.fields = p.Fields
			case *uiengine.Input:
				form.submitMessage = p.OnSubmit.Message
				form.fields = []uiengine.Field{p.Field}
			default:
				continue
			}

			_, hasUnknown := form.unknownField(values)
			matchesByFields := a.MID == "" && !hasUnknown
			if a.MID == form.mid || matchesByFields {
				return form, nil
			}
			latest = cmp.Or(latest, &form)
		}
	}

	switch {
	case a.MID != "":
		return sentForm{}, fault.At(errorPath+".mid", "no form or input %.100q was sent in this session's recent turns", a.MID)
	case latest == nil:
		return sentForm{}, fault.At(errorPath, "no form or input was sent in this session's recent turns")
	}
	return *latest, nil
}

// unknownField returns the first id among values that is not a field of the form.
func (s sentForm) unknownField(values map[string]any) (id string, found bool) {
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(s.fields, func(f uiengine.Field) bool { return f.ID == id }) {
			return id, true
		}
	}
	return "", false
}
