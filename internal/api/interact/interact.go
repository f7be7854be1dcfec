// Package interact speaks the /interact protocol: one request, and the frames of the
// turn that answers it. It reads the request and writes the frames; package follow
// does the rest.
package interact

import (
	"context"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/api/follow"
	"github.com/turnway/turnway/internal/api/socket"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
)

// RequestTimeout is how long a socket may stay open without its request.
const RequestTimeout = 10 * time.Second

// A Service answers Requests.
type Service struct {
	Turns *follow.Service
	// Bucket is this server's region, if it has one.
	Bucket string
}

// Warm compiles the codecs that every request uses.
func Warm() { jsonx.Warm(&Request{}, &metadata{}) }

// Open returns the handler of one socket.
func (s *Service) Open(peer socket.Peer, credentials access.Credentials) api.Handler {
	return &handler{service: s, peer: peer, credentials: credentials}
}

// Start carries out a request. The caller pulls the answer from the Follower, and closes it.
func (s *Service) Start(
	ctx context.Context, r *Request, credentials access.Credentials, client follow.Client,
) (*follow.Follower, error) {
	if s.Bucket != "" && r.Bucket != "" && r.Bucket != s.Bucket {
		return nil, fault.New(fault.WrongRegion,
			"this server is in the region %q, not %.100q; connect to that region's server", s.Bucket, r.Bucket)
	}

	credentials.Token = r.Token
	follower, err := s.Turns.Open(ctx, follow.Request{
		Credentials: credentials,
		AgentID:     r.AgentID,
		SessionID:   r.sessionID(),
		Preview:     r.IsTest || r.IsLLMStudio,
		Editor:      r,
	}, client)
	if err != nil {
		return nil, err
	}

	if err := follower.CloseOnFailure(func() error { return runCommand(ctx, follower, r) }); err != nil {
		return nil, err
	}
	return follower, nil
}

// runCommand gives the Follower the one command that the request stands for.
func runCommand(ctx context.Context, follower *follow.Follower, r *Request) error {
	if reason, ok := r.command(cancelCommand); ok {
		return follower.Cancel(ctx, reason)
	}
	if nodeID, ok := r.command(rewindCommand); ok {
		return follower.Rewind(ctx, nodeID)
	}
	decision := r.ReviewDecision
	if decision != nil {
		if decision.CallID == "" {
			return fault.At("reviewDecision.callId", "is required")
		}
		return follower.Decide(ctx, *decision)
	}

	input, err := r.input()
	if err != nil {
		return err
	}
	return follower.Submit(ctx, input)
}
