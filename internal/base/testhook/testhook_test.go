package testhook

import (
	"testing"
	"time"
)

func TestOnlyATestBuildReadsTheVariable(t *testing.T) {
	t.Setenv(LeaseTimeoutVariable, "2s")
	if got := LeaseTimeout(); got != 0 {
		t.Errorf("an ordinary build gives %v, want 0", got)
	}

	enabled = "true"
	defer func() { enabled = "" }()
	if got := LeaseTimeout(); got != 2*time.Second {
		t.Errorf("a test build gives %v, want 2s", got)
	}
}
