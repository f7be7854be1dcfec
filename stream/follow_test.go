package stream_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnway/turnway/stream"
)

func followersResume(t *testing.T, a, b *node) {
	head := a.add(newSession(t, "s"), "1", "2", "3")
	all := b.follow(head.Key, 0)
	rest := b.follow(head.Key, 2)
	leaver := b.follow(head.Key, 0)
	beyond := b.follow(head.Key, 99)
	all.wantEvents("1", "2", "3")
	leaver.Close()
	// The second is too large to travel with its news.
	large := strings.Repeat("x", 100<<10)
	a.add(a.add(b.add(head, "4"), large), "6")
	all.wantEvents("4", large, "6")
	rest.wantEvents("3", "4", large, "6")
	beyond.seq = 3
	beyond.wantEvents("4", large, "6")
	for _, r := range []*reader{all, rest, leaver, beyond} {
		r.wantNothing()
	}
}

func slowFollowerMissesNoEvent(t *testing.T, a, b *node) {
	head := a.add(newSession(t, "s"), "first")
	slow := b.follow(head.Key, 1)
	quick := b.follow(head.Key, 1)
	var texts []string
	for i := range 30 {
		text := strconv.Itoa(i) + strings.Repeat(".", 30<<10)
		head = a.add(head, text)
		texts = append(texts, text)
		quick.wantEvents(text)
	}
	slow.wantEvents(texts...)
	slow.wantNothing()
}

func onlyNewestFrameIsShown(t *testing.T, a, b *node) {
	head, lease := a.take(newSession(t, "s"))
	lease.Publish("label", []byte("before anyone followed"))
	slow := b.follow(head.Key, 0)
	quick := b.follow(head.Key, 1)
	if frame := quick.wantFrame("before anyone followed"); frame.Label != "label" || frame.Token != head.LeaseToken || frame.Number != 1 {
		t.Errorf("got %+v", frame)
	}
	for i := range 5000 {
		lease.Publish("label", []byte(strconv.Itoa(i)))
	}
	newest := quick.wantFrame("4999")
	slow.wantEvents("start")
	if _, frame, _ := slow.next("a frame"); frame != newest {
		t.Errorf("the slow follower got %+v", frame)
	}
	slow.wantNothing()

	encodings := 0
	for _, form := range []string{"x", "y", "x", "y"} {
		if got := newest.Encoded(form, func() []byte { encodings++; return []byte(form) }); string(got) != form || encodings > 2 {
			t.Errorf("the form %s is %q, after %d encodings", form, got, encodings)
		}
	}
}

func noFrameFollowsItsTurn(t *testing.T, a, b *node) {
	head, lease := a.take(newSession(t, "s"))
	r := b.follow(head.Key, 1)
	lease.Publish("", []byte("shown"))
	r.wantFrame("shown")
	lease.Publish("", []byte("unread"))
	head, _ = b.commit(head, stream.Commit{Events: drafts("stop"), Index: stream.Index{LeaseToken: head.LeaseToken}})
	lease.Publish("", []byte("late"))
	r.wantEvents("stop")
	r.wantNothing()
	awaitEnd(t, lease)

	// The holder may still say how its turn ended.
	a.commit(head, stream.Commit{Events: drafts("end"), Holder: lease})
	r.wantEvents("end")
	r.wantNothing()
}

func replacedLeaseIsFenced(t *testing.T, a, b *node) {
	first, old := a.take(newSession(t, "s"))
	r := b.follow(first.Key, 1)
	second, current := b.take(first)
	old.Publish("", []byte("old"))
	for base, want := range map[*stream.Head]error{&first: stream.ErrConflict, &second: stream.ErrLeaseLost} {
		if _, _, err := a.Append(*base, stream.Commit{Events: drafts("old"), Holder: old}); !errors.Is(err, want) {
			t.Errorf("from seq %d: got %v, want %v", base.Seq, err, want)
		}
	}
	awaitEnd(t, old)
	r.wantEvents("start")
	r.wantNothing()
	current.Publish("", []byte("current"))
	r.wantFrame("current")
	b.commit(second, stream.Commit{Events: drafts("end"), Holder: current})
	r.wantEvents("end")
}

// A feedReader checks that each session's changes join up.
type feedReader struct {
	*stream.Feed
	t     *testing.T
	woken signal
	// first and last are each session's first After and latest seq, or -1 once erased.
	first, last map[string]int64
}

func (n *node) followAgent() *feedReader {
	time.Sleep(2 * time.Millisecond) // earlier events get an earlier time
	f := &feedReader{t: n.t, woken: make(signal, 1), first: map[string]int64{}, last: map[string]int64{}}
	f.Feed = n.FollowAgent("acme", n.t.Name(), f.woken.notify)
	n.t.Cleanup(f.Close)
	return f
}

func (f *feedReader) await(session string, seq int64) {
	f.t.Helper()
	for f.last[session] != seq {
		changes, err := f.Next(f.t.Context())
		if err != nil {
			f.t.Fatal(err)
		}
		for _, c := range changes {
			name := c.Head.Session
			switch last, known := f.last[name]; {
			case c.Erased:
				c.Head.Seq = -1
			case !known:
				f.first[name] = c.After
			case c.After != last || c.Head.Seq <= last:
				f.t.Fatalf("%s moved from %d to %d, and was last reported at %d", name, c.After, c.Head.Seq, last)
			}
			f.last[name] = c.Head.Seq
		}
		if len(changes) == 0 {
			f.woken.wait(f.t, "a change of "+session)
		}
	}
}

func feedReportsEachChangeOnce(t *testing.T, a, b *node) {
	b.add(newSession(t, "quiet"), "1")
	old := b.add(newSession(t, "old"), "1", "2")
	b.take(newSession(t, "running"))
	f := b.followAgent()
	f.await("running", 1)

	foreign := newSession(t, "foreign")
	foreign.Account = "other"
	a.add(foreign, "1")
	old = a.add(a.add(old, "3", "4"), "5")
	f.await("old", 5)
	a.add(newSession(t, "new"), "1", "2")
	f.await("new", 2)
	a.add(old, "6")
	f.await("old", 6)
	if err := a.Erase(t.Context(), old); err != nil {
		t.Fatal(err)
	}
	f.await("old", -1)
	if len(f.first) != 3 || f.first["running"] != 1 || f.first["old"] != 2 || f.first["new"] != 0 {
		t.Errorf("the sessions were first reported after %v", f.first)
	}
}

func laggingFeedMissesNoChange(t *testing.T, a, b *node) {
	const sessions = 1100 // more than a Feed holds
	f := b.followAgent()
	quick := b.followAgent()
	doomed := a.add(newSession(t, "doomed"), "1")
	f.await("doomed", 1)
	var writing errgroup.Group
	writing.SetLimit(32)
	for i := range sessions {
		writing.Go(func() error {
			_, _, err := a.Append(newSession(t, strconv.Itoa(i)), stream.Commit{Events: drafts("1")})
			return err
		})
	}
	if err := writing.Wait(); err != nil {
		t.Fatal(err)
	}
	quick.await("doomed", 1)
	if err := a.Erase(t.Context(), doomed); err != nil {
		t.Fatal(err)
	}
	quick.await("doomed", -1)
	for i := range sessions {
		f.await(strconv.Itoa(i), 1)
	}
	f.await("doomed", -1)
}
