package termchat

import (
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/base/fault"
)

func TestAHintFitsItsError(t *testing.T) {
	for code, ending := range map[fault.Code]string{
		fault.NotFound:   "an agent that is not public",
		fault.Forbidden:  "no (FORBIDDEN)",
		fault.ModelError: "`turnway doctor` with the server's config to find the cause",
	} {
		if got := new(chat).explain(fault.New(code, "no")); !strings.HasSuffix(got.Error(), ending) {
			t.Errorf("%s: %q does not end with %q", code, got, ending)
		}
	}
}
