package session

import (
	"context"
	"sync"

	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/stream"
)

// checkpointVersion must rise whenever the fold changes, so that states stored
// by other releases are rebuilt from their logs.
const checkpointVersion = 3

// replayPage is how many events are read at a time to rebuild a State.
const replayPage = 1000

// A checkpoint is a State as it is stored with each commit.
type checkpoint struct {
	Version int `json:"v"`
	State
}

// A Store reads and changes sessions. It is safe for concurrent use.
type Store struct {
	Log *stream.Log

	outgoing chan struct{}
	windows  windowCache

	mu      sync.Mutex
	writers map[stream.Key]*writerLock
}

// NewStore keeps sessions in log.
func NewStore(log *stream.Log) *Store {
	return &Store{Log: log, outgoing: make(chan struct{}, 1), writers: map[stream.Key]*writerLock{}}
}

// Load reads a session, which need not exist.
func (st *Store) Load(ctx context.Context, key stream.Key) (*Session, error) {
	head, err := st.Log.Load(ctx, key)
	if err != nil {
		return nil, err
	}
	return st.At(ctx, head)
}

// LoadByID reads the session with this Head.ID. It fails with ErrNotFound if the
// session has been erased.
func (st *Store) LoadByID(ctx context.Context, id int64) (*Session, error) {
	head, err := st.Log.LoadByID(ctx, id)
	if err != nil {
		return nil, notFoundIfErased(err)
	}
	return st.At(ctx, head)
}

// At returns the session as of head: from its checkpoint, or else by replaying its log.
func (st *Store) At(ctx context.Context, head stream.Head) (*Session, error) {
	s := &Session{Head: head, store: st}

	var saved checkpoint
	decoded := head.Seq > 0 && jsonx.Unmarshal(head.Checkpoint, &saved) == nil
	if decoded && saved.Version == checkpointVersion {
		s.State = saved.State
		s.Seq = head.Seq
	}

	for s.Seq < head.Seq {
		entries, err := s.Read(ctx, s.Seq, replayPage)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			s.Apply(e)
		}
	}
	return s, nil
}

// LastKnown returns an erased session as of its last Head, to decide who may hear of the erasure.
// There is no log to replay, so it takes a checkpoint of any version.
func (st *Store) LastKnown(head stream.Head) (*Session, error) {
	var saved struct{ Created }
	if err := jsonx.Unmarshal(head.Checkpoint, &saved); err != nil {
		return nil, err
	}
	s := &Session{Head: head, store: st}
	s.Created = saved.Created
	s.Seq = head.Seq
	return s, nil
}
