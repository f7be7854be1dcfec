package session

import (
	"crypto/rand"
	"reflect"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/stream"
)

// A Tx gathers the events of one commit. Its State includes them.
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
	e := Entry{Seq: tx.Seq + 1, Time: tx.Now, Type: typeNames[reflect.TypeOf(p).Elem()], Data: encode(p), Payload: p}
	tx.drafts = append(tx.drafts, stream.Draft{Type: e.Type, Data: e.Data, Private: sealed, Tags: tags, Outgoing: tx.goesOut(p)})
	tx.entries = append(tx.entries, e)
	tx.Apply(e)
}

// Last is the event added last.
func (tx *Tx) Last() Entry { return tx.entries[len(tx.entries)-1] }

func (tx *Tx) index() stream.Index {
	return stream.Index{
		Owner:      tx.Owner,
		Status:     tx.Status(),
		Checkpoint: jsonx.Must(&checkpoint{checkpointVersion, tx.State}),
		LeaseToken: tx.Turn.Token,
		Live:       tx.Turn.ID != "" && tx.Turn.Stop == "",
		WakeAt:     tx.WakeAt(tx.Now),
	}
}

// InputTag finds the user message or trigger sent with a mid.
func InputTag(mid string) string { return "input:" + mid }

// ReplyTag finds a person's reply by its mid.
func ReplyTag(mid string) string { return "reply:" + mid }

// ReviewTag finds a call's review request.
func ReviewTag(callID string) string { return "review:" + callID }

// DecisionTag finds a review's decision.
func DecisionTag(callID string) string { return "decision:" + callID }

// URLTag finds the event that grounded a URL.
func URLTag(url string) string { return "url:" + url }

// NewID returns prefix and 100 random bits, safe in a URL or a header.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()[:20]) }
