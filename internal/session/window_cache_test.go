package session

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnway/turnway/internal/test/testenv"
	"github.com/turnway/turnway/stream"
)

func TestACachedWindowEqualsOneReadAfresh(t *testing.T) {
	log, err := stream.Open(t.Context(), stream.Options{Database: testenv.SQLitePath(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	store := NewStore(log)
	random := rand.New(rand.NewPCG(1, 2))
	s := &Session{Head: stream.Head{Key: stream.Key{Account: "acme", Agent: "support", Session: "s"}}, store: store}
	for range 40 {
		added := []int{1, 3, 3, 200}[random.IntN(4)]
		s, _, err = store.Update(t.Context(), s, nil, func(tx *Tx) error {
			for range added {
				tx.Add(&UserMessage{Text: strings.Repeat("a", random.IntN(50)), MID: NewID("m")})
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, seq := range []int64{s.Seq, 1 + random.Int64N(s.Seq), max(1, s.Seq-random.Int64N(150))}[:1+random.IntN(3)] {
			got, gotErr := s.WindowThrough(t.Context(), seq)
			want, wantErr := (&Session{Head: s.Head, store: NewStore(log)}).WindowThrough(t.Context(), seq)
			if gotErr != nil || wantErr != nil || !reflect.DeepEqual(got, want) || got[len(got)-1].Seq != seq {
				t.Fatalf("through %d of %d: %d entries (%v), want %d (%v)", seq, s.Seq, len(got), gotErr, len(want), wantErr)
			}
		}
	}
}

func TestTheWindowCacheIsBoundedInSizeAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c windowCache
		for id := range int64(100) {
			c.put(id, []Entry{{Seq: id}}, generationBytes/4)
		}
		if c.get(99) == nil || c.get(91) != nil {
			t.Error("want the newest window kept, and no more than 8")
		}
		time.Sleep(2*generationAge + time.Second)
		if c.get(99) != nil {
			t.Error("an unused window was kept")
		}
	})
}
