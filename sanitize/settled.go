package sanitize

import "github.com/turnway/turnway/internal/base/settled"

func init() {
	settled.Turn = func(turn any) bool { return turn.(*Turn).isSettled() }
}

func (t *Turn) isSettled() bool {
	if t.reader != nil && t.reader.Holding() {
		return true // only finished outputs are shown
	}
	mayBeDiscarded := t.reader != nil && t.reader.MayDiscard()
	mayBeRevised := t.b.text != nil && t.b.text.MayRevise()
	return !mayBeDiscarded && !mayBeRevised
}
