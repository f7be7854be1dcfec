package session

import (
	"reflect"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/stream"
)

// A Tx gathers the events of one commit. Its State includes them. It is for one goroutine.
type Tx struct {
	State
	// Base is the session before them.
	Base *Session
	Now  time.Time

	drafts  []stream.Draft
	entries []Entry
}

func begin(base *Session) *Tx {
	return &Tx{State: base.State, Base: base, Now: time.Now().UTC().Truncate(time.Millisecond)}
}

// Add appends an event, which Session.Find can locate by any of its tags.
func (tx *Tx) Add(p Payload, tags ...string) { tx.AddSealed(p, nil, tags...) }

// AddSealed is Add with bytes that are stored with the event and never served.
func (tx *Tx) AddSealed(p Payload, sealed []byte, tags ...string) {
	entry := Entry{
		Seq:     tx.Seq + 1,
		Time:    tx.Now,
		Type:    typeNames[reflect.TypeOf(p).Elem()],
		Data:    encode(p),
		Payload: p,
	}
	tx.drafts = append(tx.drafts, stream.Draft{
		Type:     entry.Type,
		Data:     entry.Data,
		Private:  sealed,
		Tags:     tags,
		Outgoing: tx.isOutgoing(p),
	})
	tx.entries = append(tx.entries, entry)
	tx.Apply(entry)
}

// Last is the event added last.
func (tx *Tx) Last() Entry { return tx.entries[len(tx.entries)-1] }

// Bytes is the size of the events added so far.
func (tx *Tx) Bytes() (size int) {
	for _, draft := range tx.drafts {
		size += len(draft.Data) + len(draft.Private)
	}
	return size
}

func (tx *Tx) index() stream.Index {
	return stream.Index{
		Owner:      tx.Owner,
		Status:     tx.Status(),
		Checkpoint: jsonx.Must(&checkpoint{Version: checkpointVersion, State: tx.State}),
		LeaseToken: tx.Turn.Token,
		Live:       tx.turnGoesOn(),
		WakeAt:     tx.WakeAt(tx.Now),
	}
}
