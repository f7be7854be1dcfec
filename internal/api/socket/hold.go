package socket

import "context"

// A Hold is one connection's part of a limit on memory. Each method takes all the bytes
// that the connection needs, and not an amount to add. A small amount always fits.
type Hold interface {
	// Reserve takes room for bytes that are about to be held, or fails with BUSY.
	Reserve(bytes int) error
	// Await is Reserve, but waits a few seconds for room.
	Await(ctx context.Context, bytes int) error
	// Force takes room for bytes that are held already, from other connections if need be.
	Force(bytes int)
	// Progress records that the client has taken some bytes.
	Progress()
	// Release gives all the room back.
	Release()
}

// Unlimited is a Hold that always has room.
type Unlimited struct{}

// Reserve never fails.
func (Unlimited) Reserve(int) error { return nil }

// Await never waits.
func (Unlimited) Await(context.Context, int) error { return nil }

// Force does nothing.
func (Unlimited) Force(int) {}

// Progress does nothing.
func (Unlimited) Progress() {}

// Release does nothing.
func (Unlimited) Release() {}
