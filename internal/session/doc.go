// Package session gives meaning to a session's log: its events, the one pure
// fold that derives its state, and what each kind of reader sees of it.
//
// Package stream stores events as opaque bytes. Here each has a Payload type (the
// events*.go files), and State.Apply folds one into a State. Each commit stores the
// State as a checkpoint, so loading a session reads one row.
//
// A Session never changes, and may be shared between goroutines. Store.Update is the
// only way to write: it gives the caller a Tx to add events to, commits them, and
// starts again from the newer state if another node wrote first.
//
// Sealed bytes are stored beside an event and never sent to a client. A grounded URL
// is one that came from a tool or from knowledge, so that a reply may show it.
package session
