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
	// maxInputBytes bounds a session's inputs, which every commit rewrites.
	maxInputBytes      = 64 << 10
	maxSharedInputs    = 100
	maxSharedNameBytes = 200
)

// A Start is what a session begins with.
type Start struct {
	Created *session.Created
	Seed    *Seed
}

// An Input is a user message or a trigger, from any entrance.
type Input struct {
	Agent  *agent.Agent
	Sender limit.Sender
	// Start, if set, begins the session should it not exist.
	Start Start
	// Message is the input, unless Trigger names one; then only its MID, Inputs,
	// Shared and Options count. Inputs and Shared may repeat the session's.
	Message   session.UserMessage
	Trigger   string
	Answers   *form.Answers
	Overrides *Overrides
	// Always stores the message even where the agent's whenBusy, a limit or a shutdown would refuse it.
	Always bool
}

// A Receipt acknowledges an input.
type Receipt struct {
	Session *session.Session
	// Input is its event. Seq is 0 for a trigger that was dropped because a review
	// or a person holds the bot back.
	Input session.Entry
	// Repeated means that the mid was known, and nothing was stored.
	Repeated bool
}

// Create begins an empty session.
func (e *Engine) Create(ctx context.Context, base *session.Session, start Start) (*session.Session, error) {
	return e.Update(ctx, base, func(tx *session.Tx) error {
		if tx.Base.Exists() {
			return fault.New(fault.Conflict, "a session with this id exists; choose another, or leave sessionId out")
		}
		e.begin(tx, start)
		return checkInputs(tx.Inputs)
	})
}

func (e *Engine) begin(tx *session.Tx, start Start) {
	created := *start.Created
	created.Seeded = start.Seed != nil
	tx.AddSealed(&created, seal(e, tx.Base, start.Seed))
}

// Submit stores an input and sees that it is answered. Once it returns, the input
// is on disk.
func (e *Engine) Submit(ctx context.Context, base *session.Session, in Input) (r Receipt, err error) {
	if e.Draining() && !in.Always {
		return r, fault.New(fault.Restarting, "the server is restarting; send the message again, with the same mid")
	}
	var p pass
	defer p.slot.Release()
	r.Session, err = e.update(ctx, base, nil, &p, func(tx *session.Tx) (err error) {
		if tx.Base.Exists() && !base.Exists() && (tx.Owner != in.Start.Created.Owner || tx.Kind != in.Start.Created.Kind) {
			return session.ErrNotFound() // someone else began it meanwhile
		}
		r.Input = session.Entry{}
		if in.Message.MID != "" {
			r.Input, err = tx.Base.Find(ctx, session.InputTag(in.Message.MID))
		}
		r.Repeated = r.Input.Seq != 0
		if r.Repeated || err != nil {
			return err
		}
		r.Input, err = e.addInput(ctx, tx, in, &p)
		return err
	})
	return r, err
}

func (e *Engine) addInput(ctx context.Context, tx *session.Tx, in Input, p *pass) (none session.Entry, err error) {
	m := in.Message
	var tags []string
	switch {
	case len(m.MID) > maxMIDBytes:
		return none, fault.New(fault.InvalidRequest, "a mid has at most %d bytes", maxMIDBytes)
	case m.MID != "":
		tags = []string{session.InputTag(m.MID)}
	default:
		m.MID = session.NewID("m")
	}
	if !tx.Base.Exists() {
		if in.Start.Created == nil {
			return none, session.ErrNotFound()
		}
		e.begin(tx, in.Start)
	}
	if tx.Status() == session.Running && tx.Turn.Stop == "" && tx.Turn.Through != 0 {
		if in.Agent.WhenBusy == agent.BusyReject && !in.Always {
			return none, fault.New(fault.Busy, "the agent is still answering; send the message again when it has finished")
		}
		m.Interrupts = in.Agent.WhenBusy == agent.BusyInterrupt
	}
	m.Shared = newlyShared(&tx.State, &m)
	m.Inputs = maps.Clone(m.Inputs)
	maps.DeleteFunc(m.Inputs, func(name string, value any) bool { return reflect.DeepEqual(tx.Inputs[name], value) })
	m.Options.Overridden = in.Overrides != nil
	if in.Answers != nil {
		window, err := tx.Base.Window(ctx)
		if err == nil {
			err = in.Answers.Fill(&m, window)
		}
		if err != nil {
			return none, err
		}
	}

	var event session.Payload = &m
	if in.Trigger != "" {
		if !tx.BotMaySpeak() {
			return none, nil
		}
		event = &session.Trigger{Name: in.Trigger, Inputs: m.Inputs, Shared: m.Shared, Options: m.Options}
	}
	before := tx.State
	tx.AddSealed(event, seal(e, tx.Base, in.Overrides), tags...)
	if len(m.Inputs) > 0 {
		if err := checkInputs(tx.Inputs); err != nil {
			return none, err
		}
	}
	return tx.Last(), e.grant(p, &before, in)
}

// newlyShared returns those of the message's shared inputs that the session has yet
// to share, up to a number that keeps its state small.
func newlyShared(s *session.State, m *session.UserMessage) (names []string) {
	for _, name := range m.Shared {
		if len(s.Shared)+len(names) == maxSharedInputs {
			break
		}
		if m.Inputs[name] != nil && len(name) <= maxSharedNameBytes && !slices.Contains(s.Shared, name) {
			names = append(names, name)
		}
	}
	return names
}

func checkInputs(inputs map[string]any) error {
	if size := len(jsonx.Must(inputs)); size > maxInputBytes {
		return fault.New(fault.InvalidRequest, "the session's inputs would take %d bytes, and the limit is %d; send less in lightConvoData or inputs", size, maxInputBytes)
	}
	return nil
}
