package fault

import (
	"fmt"
	"runtime/debug"
)

// CatchPanic runs step, and returns its panic as an error with the stack. That error is
// for the server's log: From hides it from the caller.
func CatchPanic(step func()) (panicked error) {
	defer func() {
		p := recover()
		if p != nil {
			panicked = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	step()
	return nil
}
