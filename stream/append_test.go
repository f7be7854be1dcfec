package stream_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnway/turnway/stream"
)

func commitIsStoredAsGiven(t *testing.T, a, b *node) {
	at := time.UnixMilli(1_700_000_000_123).UTC()
	longTag := strings.Repeat("\x00\xff", 4000)
	head, _ := a.commit(newSession(t, "Grüße ' 📦"), stream.Commit{
		Time:  at,
		Index: stream.Index{Owner: "ana", Status: "open", Checkpoint: []byte("東京"), WakeAt: at.AddDate(100, 0, 0)},
		Events: []stream.Draft{
			{Type: "first", Data: []byte(`{"a": 1}`), Tags: []string{"both"}},
			{Type: "second", Private: []byte{0, 255}, Tags: []string{"both", longTag, longTag}},
		},
	})
	if loaded := b.load(head.Key); !reflect.DeepEqual(loaded, head) || head.Seq != 2 || !head.CreatedAt.Equal(at) {
		t.Errorf("loaded %+v, appended %+v", loaded, head)
	}
	events, err := b.Read(t.Context(), head, 0, 10)
	if err != nil || len(events) != 2 || string(events[0].Data) != `{"a": 1}` || events[1].Type != "second" || !events[1].Time.Equal(at) {
		t.Errorf("read %v, %v", events, err)
	}
	for tag, want := range map[string]int64{"both": 1, longTag: 2, longTag + "x": 0, "": 0} {
		if seq, err := b.Find(t.Context(), head, tag); seq != want || err != nil {
			t.Errorf("the tag %.10q is at %d, %v; want %d", tag, seq, err, want)
		}
	}
	if private, err := b.Private(t.Context(), head, 2); string(private) != "\x00\xff" {
		t.Errorf("private bytes: %q, %v", private, err)
	}
	elsewhere := head.Key
	elsewhere.Account = "other"
	if b.load(elsewhere).Seq != 0 {
		t.Error("another account has the session")
	}
}

func staleHeadConflicts(t *testing.T, a, b *node) {
	none := newSession(t, "s")
	first := a.add(none, "1")
	second := a.add(first, "2")
	for _, stale := range []stream.Head{none, first} {
		late := stream.Commit{
			Events: []stream.Draft{{Type: "late", Tags: []string{"late"}}, {Type: "late"}},
			Index:  stream.Index{LeaseToken: 9},
		}
		if _, lease, err := b.Append(stale, late); !errors.Is(err, stream.ErrConflict) || lease != nil {
			t.Errorf("from seq %d: got %v and the lease %v", stale.Seq, err, lease)
		}
	}
	third := b.add(second, "3")
	if seq, _ := a.Find(t.Context(), third, "late"); seq != 0 || !slices.Equal(a.history(none.Key), []string{"1", "2", "3"}) {
		t.Errorf("a refused commit left a trace: the tag at %d, in %q", seq, a.history(none.Key))
	}
}

func racingWritersLeaveNoGap(t *testing.T, a, b *node) {
	const writers, each = 6, 8
	keys := []stream.Key{a.add(newSession(t, "x"), "0").Key, a.add(newSession(t, "y"), "0").Key}
	readers := []*reader{a.follow(keys[0], 0), b.follow(keys[1], 0)}
	var writing sync.WaitGroup
	for w := range 2 * writers {
		n := []*node{a, b}[w%2]
		key := keys[w/writers]
		writing.Go(func() {
			for i := 0; i < each; {
				head, err := n.Load(t.Context(), key)
				if err == nil {
					_, _, err = n.Append(head, stream.Commit{Events: drafts(fmt.Sprint(w, "/", i))})
				}
				if err == nil {
					i++
				} else if !errors.Is(err, stream.ErrConflict) {
					t.Error(err)
					return
				}
			}
		})
	}
	writing.Wait()
	for i, key := range keys {
		history := a.history(key)
		distinct := slices.Compact(slices.Sorted(slices.Values(history)))
		if len(history) != 1+writers*each || len(distinct) != len(history) {
			t.Fatalf("the log is %q", history)
		}
		readers[i].wantEvents(history...)
		readers[i].wantNothing()
	}
}

func badCommitFailsAlone(t *testing.T, a, _ *node) {
	bad := []stream.Commit{
		{},
		{Events: drafts("nul \x00")},
		{Events: drafts("\xff")},
		{Events: []stream.Draft{{Type: "\x00"}}},
		{Events: drafts("ok"), Index: stream.Index{Owner: strings.Repeat("o", 513)}},
		{Events: drafts("ok"), Index: stream.Index{Checkpoint: []byte{0}}},
	}
	var writing sync.WaitGroup
	for i, c := range bad {
		writing.Go(func() {
			if _, _, err := a.Append(newSession(t, "bad"), c); err == nil {
				t.Errorf("bad commit %d was accepted", i)
			}
		})
		writing.Go(func() {
			if _, _, err := a.Append(newSession(t, strconv.Itoa(i)), stream.Commit{Events: drafts("ok")}); err != nil {
				t.Errorf("a good commit beside bad ones: %v", err)
			}
		})
	}
	writing.Wait()
	for _, name := range []string{"bad", "\x00", "\xff"} {
		if a.load(newSession(t, name).Key).Seq != 0 {
			t.Errorf("the session %q exists", name)
		}
	}
}

func readsArePagedBothWays(t *testing.T, a, b *node) {
	head := a.add(newSession(t, "s"), "1", "2", "3", "4", "5")
	large := a.add(head, slices.Repeat([]string{strings.Repeat("x", 200<<10)}, 4)...)
	seqs := func(events []*stream.Event, err error) (all []int64) {
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range events {
			all = append(all, e.Seq)
		}
		return all
	}
	const noLimit = int(^uint(0) >> 1)
	ctx := t.Context()
	for i, c := range []struct{ got, want []int64 }{
		{seqs(b.Read(ctx, head, 1, 2)), []int64{2, 3}},
		{seqs(b.Read(ctx, head, 3, noLimit)), []int64{4, 5}},
		{seqs(b.Read(ctx, head, 5, 10)), nil},
		{seqs(b.Read(ctx, head, -3, 2)), []int64{1, 2}},
		{seqs(b.ReadBack(ctx, head, 99, 2)), []int64{5, 4}},
		{seqs(b.ReadBack(ctx, head, 3, noLimit)), []int64{2, 1}},
		{seqs(b.ReadBack(ctx, head, 1, 10)), nil},
		{seqs(b.Read(ctx, large, 5, 10)), []int64{6, 7}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("read %d gave %v, want %v", i, c.got, c.want)
		}
	}
}

func listsAreFilteredAndPaged(t *testing.T, a, b *node) {
	for i := range 6 {
		index := stream.Index{Owner: []string{"ana", "bo"}[i%2], Status: []string{"open", "done"}[i/4]}
		a.commit(newSession(t, strconv.Itoa(i)), stream.Commit{Events: drafts("x"), Index: index, Time: time.Unix(int64(1+i/2), 0)})
	}
	list := func(q stream.Query) (names string) {
		for q.Account, q.Agent, q.Limit = "acme", t.Name(), 1; ; {
			heads, err := b.List(t.Context(), q)
			if err != nil {
				t.Fatal(err)
			}
			if len(heads) == 0 {
				return names
			}
			names = names + heads[0].Session
			q.After = heads[0]
		}
	}
	if all := list(stream.Query{}); len(all) != 6 {
		t.Errorf("pages of sessions with equal times gave %q", all)
	}
	if got := list(stream.Query{Owner: "ana"}) + " " + list(stream.Query{Owner: "bo", Status: "open"}); got != "420 31" {
		t.Errorf("listed %q", got)
	}
}

func erasingLeavesNothing(t *testing.T, a, b *node) {
	head, _ := a.commit(newSession(t, "s"), stream.Commit{Events: []stream.Draft{{
		Type:    "secret",
		Tags:    []string{"tag"},
		Private: []byte("p"),
	}}})
	head, lease := a.take(head)
	r := a.follow(head.Key, head.Seq)
	if err := b.Erase(t.Context(), head); err != nil {
		t.Fatal(err)
	}
	if _, _, err := r.next("the erasure"); !errors.Is(err, stream.ErrErased) {
		t.Errorf("the follower got %v", err)
	}
	awaitEnd(t, lease)
	_, readErr := a.Read(t.Context(), head, 0, 10)
	_, _, appendErr := a.Append(head, stream.Commit{Events: drafts("late"), Holder: lease})
	seq, _ := a.Find(t.Context(), head, "tag")
	if !errors.Is(readErr, stream.ErrErased) || !errors.Is(appendErr, stream.ErrConflict) || seq != 0 {
		t.Errorf("after erasing: read %v, append %v, the tag at %d", readErr, appendErr, seq)
	}

	// Begun by a node whose clock is behind.
	b.commit(b.load(head.Key), stream.Commit{Events: drafts("new"), Time: time.Now().Add(-time.Minute)})
	a.follow(head.Key, 0).wantEvents("new")
	if _, _, err := r.next("the erasure"); !errors.Is(err, stream.ErrErased) {
		t.Errorf("the old follower got %v from the new session", err)
	}
}

func idleSessionsExpire(t *testing.T, a, b *node) {
	// Earlier than any other contract's sessions, which share the database.
	old := time.UnixMilli(100)
	begin := func(name string, index stream.Index) stream.Head {
		head, _ := a.commit(newSession(t, name), stream.Commit{Events: drafts("old"), Time: old, Index: index})
		return head
	}
	idle := begin("idle", stream.Index{})
	revived := a.add(begin("revived", stream.Index{}), "new")
	kept := []stream.Head{
		revived,
		begin("running", stream.Index{LeaseToken: 1}),
		begin("waiting", stream.Index{WakeAt: time.Now().Add(time.Hour)}),
	}
	unsent, _ := a.commit(newSession(t, "unsent"), stream.Commit{Events: []stream.Draft{{Type: "note", Outgoing: true}}, Time: old})
	kept = append(kept, unsent)
	r := a.follow(idle.Key, 1)
	erased, err := b.EraseIdle(t.Context(), old.Add(time.Millisecond), 10)
	if err != nil || len(erased) != 1 || erased[0].Key != idle.Key {
		t.Fatalf("erased %v, %v", erased, err)
	}
	if _, _, err := r.next("the erasure"); !errors.Is(err, stream.ErrErased) {
		t.Errorf("the follower got %v", err)
	}

	// A commit that races the erasure either fails, or keeps its session whole.
	var racing sync.WaitGroup
	survivors := make(chan stream.Head, 20)
	start := make(chan struct{})
	for i := range cap(survivors) {
		head := begin(strconv.Itoa(i), stream.Index{})
		racing.Go(func() {
			<-start
			time.Sleep(time.Duration(i) * time.Millisecond)
			if head, _, err := a.Append(head, stream.Commit{Events: drafts("new")}); err == nil {
				survivors <- head
			}
		})
	}
	close(start)
	erased, err = b.EraseIdle(t.Context(), old.Add(time.Millisecond), 100)
	racing.Wait()
	close(survivors)
	if err != nil || len(erased)+len(survivors) != cap(survivors) {
		t.Errorf("%d were erased and %d written to, of %d: %v", len(erased), len(survivors), cap(survivors), err)
	}
	for head := range survivors {
		kept = append(kept, head)
	}
	for _, head := range kept {
		if history := a.history(head.Key); int64(len(history)) != head.Seq {
			t.Errorf("%s is now %q", head.Session, history)
		}
	}
}

func wakesComeDue(t *testing.T, a, b *node) {
	past, _ := a.commit(newSession(t, "past"), stream.Commit{
		Events: drafts("x"),
		Index:  stream.Index{WakeAt: time.Now().Add(-time.Second)},
	})
	a.commit(newSession(t, "future"), stream.Commit{Events: drafts("x"), Index: stream.Index{WakeAt: time.Now().Add(time.Hour)}})
	if _, woken, err := b.Due(t.Context()); len(woken) != 1 || woken[0].Key != past.Key {
		t.Errorf("due: %v, %v", woken, err)
	}
	b.commit(past, stream.Commit{Events: drafts("fired")})
	if _, woken, err := a.Due(t.Context()); len(woken) != 0 || err != nil {
		t.Errorf("due after firing: %v, %v", woken, err)
	}
}
