package channels

import (
	"errors"
	"runtime/debug"
)

var errPanicked = errors.New("the server panicked; its log has the cause")

// contain logs a panic in work and returns errPanicked. What causes one is
// stored or sent again, so it would otherwise stop each node in turn.
func (s *Service) contain(work func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s.Logger.Error("a channel panicked", "panic", p, "stack", string(debug.Stack()))
			err = errPanicked
		}
	}()
	return work()
}
