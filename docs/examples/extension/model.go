package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/turnway/turnway/gateway/model"
)

// An inhouseModel stands in for a real one. It takes "stock mug" or "reserve mug" as a call
// of that tool, reports a tool's result, and repeats anything else.
type inhouseModel struct {
	Version string `json:"version"`
}

func newInhouseModel(config model.Config) (model.Provider, error) {
	m := &inhouseModel{}
	if err := config.Decode(m); err != nil {
		return nil, err
	}
	if m.Version == "" {
		return nil, &model.ConfigError{Key: "version", Reason: "is required"}
	}
	return m, nil
}

func (m *inhouseModel) Name() string { return "inhouse-" + m.Version }

func (m *inhouseModel) Stream(_ context.Context, req *model.Request, out model.Output) (model.Reply, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == model.RoleTool {
		result := strings.Split(last.Text, "\n")[1] // the lines around it mark it as untrusted
		out.Text("The warehouse says " + result)
		return model.Reply{}, nil
	}

	verb, item, _ := strings.Cut(last.Text, " ")
	for _, offered := range req.Tools {
		if offered.Name == verb {
			arguments, err := json.Marshal(map[string]string{"item": item})
			return model.Reply{Calls: []model.Call{{Name: verb, Arguments: string(arguments)}}}, err
		}
	}

	out.Text("You said: ")
	out.Text(last.Text)
	return model.Reply{}, nil
}
