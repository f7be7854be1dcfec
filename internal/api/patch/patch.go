// Package patch describes a snapshot as one splice of the snapshot before it.
package patch

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/turnway/turnway/internal/base/jsonx"
)

// stride is how many bytes are compared at once.
const stride = 64

// AppendFields appends the JSON members head, tail and insert: next is the first
// head bytes of previous, then insert, then the last tail bytes of previous. No
// cut falls within a character.
func AppendFields(dst, previous, next []byte) []byte {
	shared := min(len(previous), len(next))
	head := 0
	for head+stride <= shared && bytes.Equal(previous[head:head+stride], next[head:head+stride]) {
		head += stride
	}
	for head < shared && previous[head] == next[head] {
		head++
	}
	for head > 0 && head < len(next) && !utf8.RuneStart(next[head]) {
		head--
	}

	tail := 0
	for tail < shared-head && previous[len(previous)-1-tail] == next[len(next)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(next[len(next)-tail]) {
		tail--
	}

	dst = append(dst, `"head":`...)
	dst = strconv.AppendInt(dst, int64(head), 10)
	dst = append(dst, `,"tail":`...)
	dst = strconv.AppendInt(dst, int64(tail), 10)
	dst = append(dst, `,"insert":`...)
	return jsonx.AppendString(dst, next[head:len(next)-tail])
}
