package sandbox

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
)

// An Expectation is what a step's Report must show.
type Expectation struct {
	ReplyContains []string                  `json:"reply_contains,omitempty" jsonschema:"Texts that the replies hold, in any letter case."`
	ReplyExcludes []string                  `json:"reply_excludes,omitempty" jsonschema:"Texts that they do not hold."`
	ReplyMatches  string                    `json:"reply_matches,omitempty" jsonschema:"A regular expression (RE2) that they match."`
	Tools         []string                  `json:"tools,omitempty" jsonschema:"Tools that ran without error, in this order; others may run too."`
	NoTools       []string                  `json:"no_tools,omitempty" jsonschema:"Tools that were not called."`
	ToolArgs      map[string]map[string]any `json:"tool_args,omitempty" jsonschema:"By tool, arguments that one of its calls had."`
	Nodes         []string                  `json:"nodes,omitempty" jsonschema:"Nodes that ran, in this order; others may run too."`
	NoNodes       []string                  `json:"no_nodes,omitempty" jsonschema:"Nodes that did not run."`
	Status        Status                    `json:"status,omitempty" jsonschema:"If absent, any but failed, blocked and running."`
	WaitingFor    string                    `json:"waiting_for,omitempty" jsonschema:"lead_reply or timer."`
}

func (e Expectation) check(prefix string) error {
	if _, err := regexp.Compile(e.ReplyMatches); err != nil {
		return fault.At(prefix+"reply_matches", "%v", err)
	}
	switch {
	case e.Status != "" && !slices.Contains(Statuses, e.Status):
		return fault.At(prefix+"status", "%.80q is not one of %v", e.Status, Statuses)
	case !slices.Contains([]string{"", forReply, forTimer}, e.WaitingFor):
		return fault.At(prefix+"waiting_for", "must be %s or %s", forReply, forTimer)
	}
	return nil
}

// unmet says in words what r lacks. e has passed check.
func (e Expectation) unmet(r *Report) []string {
	failures := []string{}
	require := func(met bool, format string, args ...any) {
		if !met {
			failures = append(failures, fmt.Sprintf(format, args...))
		}
	}
	if e.Status != "" {
		require(r.Status == e.Status, "the status is %s, not %s", r.explainStatus(), e.Status)
	} else {
		answered := r.Status != failed && r.Status != blocked && r.Status != running
		require(answered, "the status is %s", r.explainStatus())
	}
	if e.WaitingFor != "" {
		require(r.WaitingFor != nil && *r.WaitingFor == e.WaitingFor, "the chat is not waiting for %s", e.WaitingFor)
	}

	replies := strings.Join(r.Replies, "\n\n")
	said := normalize(replies)
	for _, text := range e.ReplyContains {
		require(strings.Contains(said, normalize(text)), "the reply lacks %q", text)
	}
	for _, text := range e.ReplyExcludes {
		require(!strings.Contains(said, normalize(text)), "the reply holds %q", text)
	}
	require(regexp.MustCompile(e.ReplyMatches).MatchString(replies), "the reply does not match %s", e.ReplyMatches)

	var called, succeeded []string
	for _, effect := range r.SideEffects {
		called = append(called, effect.Tool)
		if effect.Status == tools.StatusOK {
			succeeded = append(succeeded, effect.Tool)
		}
	}
	require(inOrder(e.Tools, succeeded), "the tools %v were expected, and %v ran without error", e.Tools, succeeded)
	for _, name := range e.NoTools {
		require(!slices.Contains(called, name), "the tool %s was called", name)
	}
	for _, name := range slices.Sorted(maps.Keys(e.ToolArgs)) {
		fits := func(effect SideEffect) bool { return effect.Tool == name && hasArgs(effect.Args, e.ToolArgs[name]) }
		require(slices.ContainsFunc(r.SideEffects, fits),
			"no call of %s had the arguments %s", name, jsonx.Must(e.ToolArgs[name]))
	}

	require(inOrder(e.Nodes, r.ExecutedNodes), "the nodes %v were expected, and %v ran", e.Nodes, r.ExecutedNodes)
	for _, id := range e.NoNodes {
		require(!slices.Contains(r.ExecutedNodes, id), "the node %s ran", id)
	}
	return failures
}

func (r *Report) explainStatus() string {
	switch r.Status {
	case failed:
		return fmt.Sprintf("%s (%s)", r.Status, r.Error.Message)
	case blocked:
		return fmt.Sprintf("%s (%s)", r.Status, *r.BlockedReason)
	}
	return string(r.Status)
}

var plainQuotes = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`)

// normalize removes the differences that a reader of a text does not see.
func normalize(text string) string {
	text = norm.NFC.String(text)
	text = plainQuotes.Replace(text)
	text = strings.ToLower(text)
	return strings.Join(strings.Fields(text), " ")
}

// inOrder reports whether wanted is a subsequence of got.
func inOrder(wanted, got []string) bool {
	for _, name := range got {
		if len(wanted) > 0 && wanted[0] == name {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

func hasArgs(args json.RawMessage, wanted map[string]any) bool {
	var got map[string]any
	_ = json.Unmarshal(args, &got) // arguments that are no object have no member
	for name, value := range wanted {
		if !reflect.DeepEqual(got[name], value) {
			return false
		}
	}
	return true
}
