package turn

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/session"
	"github.com/turnway/turnway/internal/turn/form"
)

const (
	maxMIDBytes = 256
	// maxInputBytes bounds a session's inputs, because every commit rewrites them.
	maxInputBytes      = 64 << 10
	maxSharedInputs    = 100
	maxSharedNameBytes = 200
)

// A Start is what a session begins with.
type Start struct {
	Created *session.Created
	Seed    *Seed
}

// An Input is a user's message or a trigger, from any protocol or channel.
type Input struct {
	Agent  *agent.Agent
	Sender limit.Sender
	// Start, if set, creates the session if it does not exist.
	Start Start
	// Message is the input. If Trigger is set, only its MID, Inputs, Shared and Options
	// are used. Inputs and Shared may repeat what the session already has.
	Message   session.UserMessage
	Trigger   string
	Answers   *form.Answers
	Overrides *Overrides
	// Always stores the message even if the agent's whenBusy, a limit or a shutdown would refuse it.
	Always bool
}

// A Receipt acknowledges an input.
type Receipt struct {
	Session *session.Session
	// Input is the stored event. Its Seq is 0 for a trigger that was dropped because
	// a review is open or a person has the chat.
	Input session.Entry
	// Repeated means that the mid (the client's id for the message) was known, so nothing was stored.
	Repeated bool
}

// Create stores an empty session.
func (e *Engine) Create(ctx context.Context, base *session.Session, start Start) (*session.Session, error) {
	return e.Update(ctx, base, func(tx *session.Tx) error {
		if tx.Base.Exists() {
			return fault.New(fault.Conflict, "a session with this id exists; choose another, or leave sessionId out")
		}
		e.addCreated(tx, start)
		return checkInputsSize(tx.Inputs)
	})
}

func (e *Engine) addCreated(tx *session.Tx, start Start) {
	created := *start.Created
	created.Seeded = start.Seed != nil
	tx.AddSealed(&created, seal(e.sealer, tx.Base, start.Seed))
}

// Submit stores an input, and makes sure that a turn answers it. When Submit
// returns, the input is on disk.
func (e *Engine) Submit(ctx context.Context, base *session.Session, in Input) (Receipt, error) {
	if e.Draining() && !in.Always {
		return Receipt{}, fault.New(fault.Restarting, "the server is restarting; send the message again, with the same mid")
	}
	var admitted admission
	defer admitted.release()

	var receipt Receipt
	s, err := e.update(ctx, change{base: base, sender: in.Sender, admission: &admitted}, func(tx *session.Tx) error {
		createdMeanwhile := tx.Base.Exists() && !base.Exists()
		if createdMeanwhile && (tx.Owner != in.Start.Created.Owner || tx.Kind != in.Start.Created.Kind) {
			return session.ErrNotFound() // it is someone else's
		}
		earlier, err := findInput(ctx, tx.Base, in.Message.MID)
		receipt.Input = earlier
		receipt.Repeated = earlier.Seq != 0
		if err != nil || receipt.Repeated {
			return err
		}
		receipt.Input, err = e.addInput(ctx, tx, in, &admitted)
		return err
	})
	receipt.Session = s
	return receipt, err
}

// findInput returns the stored input with this mid. Its Seq is 0 if there is none.
func findInput(ctx context.Context, s *session.Session, mid string) (session.Entry, error) {
	if mid == "" {
		return session.Entry{}, nil
	}
	return s.Find(ctx, session.InputTag(mid))
}

// addInput adds an input's event, after the session's first event if the session is new.
func (e *Engine) addInput(ctx context.Context, tx *session.Tx, in Input, admitted *admission) (session.Entry, error) {
	if len(in.Message.MID) > maxMIDBytes {
		return session.Entry{}, fault.New(fault.InvalidRequest, "a mid has at most %d bytes", maxMIDBytes)
	}
	if !tx.Base.Exists() {
		if in.Start.Created == nil {
			return session.Entry{}, session.ErrNotFound()
		}
		e.addCreated(tx, in.Start)
	}

	message, err := messageToStore(ctx, tx, in)
	if err != nil {
		return session.Entry{}, err
	}
	if len(in.Agent.Nodes) > 0 {
		message.Options.AddressDigest = e.limiter.limits.Budget.AddressDigest(spenderOf(in.Agent, in.Sender))
	}
	var event session.Payload = message
	if in.Trigger != "" {
		if !tx.BotMaySpeak() {
			return session.Entry{}, nil
		}
		event = &session.Trigger{Name: in.Trigger, Inputs: message.Inputs, Shared: message.Shared, Options: message.Options}
	}
	var tags []string
	if in.Message.MID != "" {
		tags = []string{session.InputTag(in.Message.MID)}
	}

	before := tx.State
	tx.AddSealed(event, seal(e.sealer, tx.Base, in.Overrides), tags...)
	if len(message.Inputs) > 0 {
		if err := checkInputsSize(tx.Inputs); err != nil {
			return session.Entry{}, err
		}
	}
	return tx.Last(), e.limiter.admit(admitted, &before, tx, in)
}

// messageToStore completes an input's message, and leaves out what the session already has.
func messageToStore(ctx context.Context, tx *session.Tx, in Input) (*session.UserMessage, error) {
	message := in.Message
	if message.MID == "" {
		message.MID = session.NewID("m")
	}

	agentIsAnswering := tx.Status() == session.Running && tx.Turn.Stop == "" && tx.Turn.Through != 0
	if agentIsAnswering {
		if in.Agent.WhenBusy == agent.BusyReject && !in.Always {
			return nil, fault.New(fault.Busy, "the agent is still answering; send the message again when it has finished")
		}
		message.Interrupts = in.Agent.WhenBusy == agent.BusyInterrupt
	}

	message.Shared = newlyShared(&tx.State, &message)
	message.Inputs = maps.Clone(message.Inputs)
	maps.DeleteFunc(message.Inputs, func(name string, value any) bool {
		return reflect.DeepEqual(tx.Inputs[name], value)
	})
	message.Options.Overridden = in.Overrides != nil

	if in.Answers != nil {
		window, err := tx.Base.Window(ctx)
		if err != nil {
			return nil, err
		}
		if err := in.Answers.Fill(&message, window); err != nil {
			return nil, err
		}
	}
	return &message, nil
}

// newlyShared returns the names of the inputs that the message shares with the model
// and the session does not yet share. Their number is limited to keep its state small.
func newlyShared(s *session.State, message *session.UserMessage) []string {
	var names []string
	for _, name := range message.Shared {
		if len(s.Shared)+len(names) == maxSharedInputs {
			break
		}
		valid := message.Inputs[name] != nil && len(name) <= maxSharedNameBytes
		if valid && !slices.Contains(s.Shared, name) {
			names = append(names, name)
		}
	}
	return names
}

func checkInputsSize(inputs map[string]any) error {
	size := len(jsonx.Must(inputs))
	if size <= maxInputBytes {
		return nil
	}
	return fault.New(fault.InvalidRequest,
		"the session's inputs would take %d bytes, and the limit is %d; send less in lightConvoData or inputs", size, maxInputBytes)
}
