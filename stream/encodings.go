package stream

import "sync/atomic"

// encodings caches the encoded forms of an Event or a Frame, so that followers who
// are sent the same bytes encode them once. It is a lock-free list, newest first.
type encodings struct {
	newest atomic.Pointer[encoding]
}

type encoding struct {
	form  any
	bytes []byte
	older *encoding
}

// Encoded returns what encode returned when it was first called for this form,
// a comparable value that stands for everything else encode depends on.
func (e *encodings) Encoded(form any, encode func() []byte) []byte {
	for known := e.newest.Load(); known != nil; known = known.older {
		if known.form == form {
			return known.bytes
		}
	}
	made := &encoding{form: form, bytes: encode(), older: e.newest.Load()}
	e.newest.CompareAndSwap(made.older, made) // the loser of a race is just not kept
	return made.bytes
}
