package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/interact"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// callOptions are the arguments that shape the call, and not the turn.
type callOptions struct {
	TimeoutMs int  `json:"timeoutMs,omitempty" jsonschema:"How long to wait: 120000 by default, 600000 at most. The turn goes on after it."`
	Raw       bool `json:"raw,omitempty" jsonschema:"Also return every frame, as chunks."`
}

// interactWithAgent is the tool interact_with_agent.
func (s *Service) interactWithAgent(
	ctx context.Context, caller *access.Caller, args json.RawMessage,
) (json.RawMessage, error) {
	var options callOptions
	if err := strictjson.DecodeKnown(args, &options); err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := strictjson.Decode(args, &fields); err != nil {
		return nil, err
	}
	timeout, err := follow.Timeout("timeoutMs", options.TimeoutMs)
	if err != nil {
		return nil, err
	}
	delete(fields, "patches") // a result holds whole snapshots
	request, err := interact.ParseRequest(jsonx.Must(fields))
	if err != nil {
		return nil, withCloseCode(err)
	}

	result, err := s.runTurn(ctx, caller, request, timeout, options.Raw)
	if err != nil {
		return nil, err
	}
	return jsonx.Marshal(result)
}

// runTurn carries out a request of /interact, and waits for its turn.
func (s *Service) runTurn(
	ctx context.Context, caller *access.Caller, request *interact.Request, timeout time.Duration, raw bool,
) (*turnResult, error) {
	encoder := newResultEncoder()
	client := follow.Client{Encoder: encoder}
	if raw {
		client.Encoder = encoder.withFrames()
	}

	began := time.Now()
	follower, err := s.Interact.Start(ctx, request, access.Credentials{User: caller}, client)
	if err != nil {
		return nil, withCloseCode(err)
	}
	defer follower.Close()
	if err := follower.Wait(ctx, began.Add(timeout)); err != nil {
		return nil, withCloseCode(err)
	}
	return encoder.finish(time.Since(began))
}

// withCloseCode adds the code with which a socket would have closed. It copies the
// error, which may be shared.
func withCloseCode(err error) error {
	failure := *fault.From(err)
	failure.Details = maps.Clone(failure.Details)
	return failure.With("closeCode", failure.Code.CloseCode())
}
