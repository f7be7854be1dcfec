package termchat

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/turnway/turnway/internal/base/decimal"
	"github.com/turnway/turnway/uiengine"
)

const skipCommand = "/skip"

var errSkipped = errors.New("the form was skipped")

// formats says how to type an answer, by the field's type.
var formats = map[string]string{
	"date":           "YYYY-MM-DD",
	"time":           "HH:MM",
	"datetime-local": "YYYY-MM-DDTHH:MM",
	"file":           "a URL",
}

var checkboxAnswers = map[string]bool{"y": true, "yes": true, "n": false, "no": false}

// unansweredFields gives the fields of a form or input that has not been answered.
func unansweredFields(message uiengine.Message) []uiengine.Field {
	if form, ok := message.Item.Payload.(*uiengine.Form); ok && !form.IsSubmitted {
		return form.Fields
	}
	if input, ok := message.Item.Payload.(*uiengine.Input); ok && !input.IsSubmitted {
		return []uiengine.Field{input.Field}
	}
	return nil
}

func label(field uiengine.Field) string {
	if field.Required {
		return field.Label
	}
	return field.Label + " (optional)"
}

// fillForm asks for each field in turn, and gives the request that submits them.
func (c *chat) fillForm(ctx context.Context, form *uiengine.Message) (request, error) {
	c.console.note("Answer each field, or type %s to leave the form.", skipCommand)
	filled := &submission{MID: form.MID, Values: map[string]any{}}
	for _, field := range unansweredFields(*form) {
		value, err := c.askField(ctx, field)
		if err != nil {
			return request{}, err
		}
		if value != nil {
			filled.Values[field.ID] = value
		}
	}
	return request{Form: filled}, nil
}

func promptFor(field uiengine.Field) string {
	prompt := label(field)
	if format := formats[field.Type]; format != "" {
		prompt += ", as " + format
	} else if field.Type == "checkbox" && len(field.Options) == 0 {
		prompt += ", y or n"
	}
	if field.DefaultValue != nil && field.Type != "password" {
		prompt += " [" + defaultText(field.DefaultValue) + "]"
	}
	return prompt + ":"
}

// defaultText writes a number in full, where fmt would use an exponent.
func defaultText(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// askField asks until the answer fits the field. A pipe gets one try.
func (c *chat) askField(ctx context.Context, field uiengine.Field) (any, error) {
	for i, option := range field.Options {
		c.console.note("  [%d] %s", i+1, option.Label)
	}
	for {
		answer, err := c.ask(ctx, promptFor(field), field.Type == "password")
		if err != nil {
			return nil, err
		}
		if field.Type != "password" {
			answer = strings.TrimSpace(answer)
		}
		if answer == skipCommand {
			return nil, errSkipped
		}

		value, err := parseAnswer(field, answer)
		if err == nil {
			return value, nil
		}
		err = fmt.Errorf("%s: %w", printable(field.Label), err)
		if !c.console.interactive() {
			return nil, err // the lines that follow were meant for other fields
		}
		c.console.note("%v", err)
	}
}

// parseAnswer gives the field's JSON value, or nil for none. The server checks the rest.
func parseAnswer(field uiengine.Field, answer string) (any, error) {
	switch {
	case answer == "" && field.Required && field.DefaultValue == nil:
		return nil, errors.New("an answer is required")
	case answer == "":
		return field.DefaultValue, nil
	case field.Type == "checkbox" && len(field.Options) > 0:
		var values []string
		for part := range strings.SplitSeq(answer, ",") {
			value, err := findOption(field.Options, strings.TrimSpace(part))
			if err != nil {
				return nil, fmt.Errorf("%w, or several with commas between", err)
			}
			values = append(values, value)
		}
		return values, nil
	case field.Type == "checkbox":
		if checked, known := checkboxAnswers[strings.ToLower(answer)]; known {
			return checked, nil
		}
		return nil, errors.New("answer y or n")
	case field.Type == "select" || field.Type == "radio":
		return findOption(field.Options, answer)
	case field.Type == "number":
		if !decimal.Valid(answer) {
			return nil, errors.New("give a number, such as 12 or 3.5")
		}
		return decimal.Value(answer), nil
	}
	return answer, nil
}

// findOption takes an option's number, its label or its value.
func findOption(options []uiengine.Option, answer string) (string, error) {
	if number, err := strconv.Atoi(answer); err == nil && number >= 1 && number <= len(options) {
		return options[number-1].Value, nil
	}
	for _, option := range options {
		if strings.EqualFold(answer, option.Label) || answer == option.Value {
			return option.Value, nil
		}
	}
	return "", fmt.Errorf("give a number from 1 to %d", len(options))
}
