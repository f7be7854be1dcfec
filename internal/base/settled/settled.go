// Package settled lets the server ask the sanitizer a question that is not part of its public API.
package settled

// Turn reports whether the snapshot of a *sanitize.Turn is settled: later ones will only add
// messages, append to its last text, or change a carousel that is its last message. Package
// sanitize sets it.
//
// One output breaks that promise: one that begins with messages, and then calls them a draft
// with a closing reasoning tag that had no opening one. To allow for it, nothing could stream.
var Turn func(turn any) bool
