package stream_test

import (
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func TestMain(m *testing.M) {
	testenv.Parallelism(12)
	goleak.VerifyTestMain(m)
}

const (
	// noPolling is a lease timeout so long that only news can wake a follower.
	noPolling = time.Hour
	// briefLease makes polls and heartbeats quick.
	briefLease = time.Second
)

// A node is a Log whose methods fail the test.
type node struct {
	*stream.Log
	t     *testing.T
	close func() error
}

func open(t *testing.T, database, redis string, lease time.Duration) *node {
	t.Helper()
	l, err := stream.Open(t.Context(), stream.Options{
		Database: database, Redis: redis, LeaseTimeout: lease, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	n := &node{Log: l, t: t, close: sync.OnceValue(l.Close)}
	t.Cleanup(func() {
		if err := n.close(); err != nil {
			t.Errorf("close: %v", err)
		}
	})
	return n
}

// newSession is the Head of a session that does not exist, of an agent of the test's own.
func newSession(t *testing.T, name string) stream.Head {
	return stream.Head{Key: stream.Key{Account: "acme", Agent: t.Name(), Session: name}}
}

func drafts(texts ...string) (events []stream.Draft) {
	for _, text := range texts {
		events = append(events, stream.Draft{Type: "note", Data: []byte(text)})
	}
	return events
}

func (n *node) commit(base stream.Head, c stream.Commit) (stream.Head, *stream.Lease) {
	n.t.Helper()
	head, lease, err := n.Append(base, c)
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(lease.Release)
	return head, lease
}

// add appends events and leaves the Index as it is.
func (n *node) add(base stream.Head, texts ...string) stream.Head {
	n.t.Helper()
	head, _ := n.commit(base, stream.Commit{Events: drafts(texts...), Index: base.Index})
	return head
}

// take appends the event "start" and takes the lease with it.
func (n *node) take(base stream.Head) (stream.Head, *stream.Lease) {
	n.t.Helper()
	return n.commit(base, stream.Commit{Events: drafts("start"), Index: stream.Index{LeaseToken: base.Seq + 1, Live: true}})
}

func (n *node) load(key stream.Key) stream.Head {
	n.t.Helper()
	head, err := n.Load(n.t.Context(), key)
	if err != nil {
		n.t.Fatal(err)
	}
	return head
}

func (n *node) erase(head stream.Head, cleanups ...stream.Cleanup) {
	n.t.Helper()
	if err := n.Erase(n.t.Context(), head, cleanups...); err != nil {
		n.t.Fatal(err)
	}
}

// history returns the data of every stored event.
func (n *node) history(key stream.Key) (texts []string) {
	n.t.Helper()
	for head := n.load(key); int64(len(texts)) < head.Seq; {
		events, err := n.Read(n.t.Context(), head, int64(len(texts)), 100)
		if err != nil {
			n.t.Fatal(err)
		}
		for _, e := range events {
			texts = append(texts, string(e.Data))
		}
	}
	return texts
}

// A signal is a wake function that a test can wait for.
type signal chan struct{}

func (s signal) notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (s signal) wait(t *testing.T, what string) {
	t.Helper()
	select {
	case <-s:
	case <-time.After(testenv.Timeout):
		t.Fatalf("nothing woke the follower, which waits for %s", what)
	}
}

// A reader asks its Follower again only when woken, so a lost wake fails the test.
type reader struct {
	*stream.Follower
	t     *testing.T
	woken signal
	seq   int64
}

func (n *node) follow(key stream.Key, after int64) *reader {
	n.t.Helper()
	r := &reader{t: n.t, woken: make(signal, 1), seq: after}
	r.Follower = n.Follow(key, r.woken.notify)
	n.t.Cleanup(r.Close)
	r.Start(n.load(key), after)
	return r
}

func (r *reader) next(what string) ([]*stream.Event, *stream.Frame, error) {
	r.t.Helper()
	for {
		if events, frame, err := r.Next(r.t.Context()); len(events) > 0 || frame != nil || err != nil {
			return events, frame, err
		}
		r.woken.wait(r.t, what)
	}
}

// wantEvents reads exactly these events, and passes over frames.
func (r *reader) wantEvents(texts ...string) {
	r.t.Helper()
	for len(texts) > 0 {
		events, _, err := r.next(fmt.Sprintf("event %d", r.seq+1))
		if err != nil {
			r.t.Fatal(err)
		}
		for _, e := range events {
			r.seq++
			if len(texts) == 0 || e.Seq != r.seq || string(e.Data) != texts[0] {
				r.t.Fatalf("got event %d, %.40q; want %d, the first of %.40q", e.Seq, e.Data, r.seq, texts)
			}
			texts = texts[1:]
		}
	}
}

// wantFrame reads frames up to this one.
func (r *reader) wantFrame(text string) *stream.Frame {
	r.t.Helper()
	for {
		events, frame, err := r.next("the frame " + text)
		if frame == nil {
			r.t.Fatalf("got %d events and %v, want the frame %q", len(events), err, text)
		}
		if string(frame.Data) == text {
			return frame
		}
	}
}

func (r *reader) wantNothing() {
	r.t.Helper()
	if events, frame, err := r.Next(r.t.Context()); len(events) > 0 || frame != nil || err != nil {
		r.t.Fatalf("got %d events, the frame %v and %v; want nothing", len(events), frame, err)
	}
}

func awaitEnd(t *testing.T, lease *stream.Lease) {
	t.Helper()
	testenv.Eventually(t, "the lease's context to end", func() bool { return lease.Context().Err() != nil })
}

// wantRelayed proves that Redis joins two nodes, as frames have no other way.
func wantRelayed(t *testing.T, from, to *node, session string) {
	t.Helper()
	head, lease := from.take(newSession(t, session))
	r := to.follow(head.Key, head.Seq)
	lease.Publish("", []byte("live"))
	r.wantFrame("live")
	from.add(head, "stored")
	r.wantEvents("stored")
}
