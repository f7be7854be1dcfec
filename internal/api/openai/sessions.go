package openai

import (
	"context"
	"hash/crc32"
	"strconv"
	"sync"
	"time"

	"github.com/turnway/turnway/stream"
)

// A retry must find the session of its first attempt, on any node. So the sessions that the
// same request starts within one period have ids that differ only in a number, counted from 1.

const sessionPrefix = "chat-"

// numberedID returns the id of one of the sessions that the request starts in the period of a time.
func (c *completion) numberedID(at time.Time, number int) string {
	period := strconv.FormatInt(at.Truncate(maxRetryAge).Unix(), 10)
	return sessionPrefix + digest(c.fingerprint, period) + "-" + strconv.Itoa(number)
}

func (c *completion) freeSessionID(ctx context.Context) (string, error) {
	now := time.Now()
	count, err := c.countSessions(ctx, now)
	return c.numberedID(now, count+1), err
}

// latestSessionID returns "" if the request has started no session in this period or the last.
func (c *completion) latestSessionID(ctx context.Context) (string, error) {
	now := time.Now()
	for _, at := range []time.Time{now, now.Add(-maxRetryAge)} {
		count, err := c.countSessions(ctx, at)
		if err != nil || count > 0 {
			return c.numberedID(at, count), err
		}
	}
	return "", nil
}

func (c *completion) countSessions(ctx context.Context, at time.Time) (int, error) {
	return lastTaken(func(number int) (bool, error) {
		key := stream.Key{Account: c.agent.Account, Agent: c.agent.ID, Session: c.numberedID(at, number)}
		head, err := c.handler.Turns.Sessions.Log.Load(ctx, key)
		return head.Seq > 0, err
	})
}

// lastTaken returns a number that is taken, or 0, and whose successor is free. It takes logarithmic time.
func lastTaken(isTaken func(number int) (bool, error)) (int, error) {
	taken := 0
	free := 0 // none is known yet
	for free != taken+1 {
		next := (taken + free) / 2
		if free == 0 {
			next = 2*taken + 1
		}
		found, err := isTaken(next)
		if err != nil {
			return 0, err
		}
		if found {
			taken = next
		} else {
			free = next
		}
	}
	return taken, nil
}

// requestLocks make a node store identical requests one at a time.
type requestLocks [1024]sync.Mutex

func (l *requestLocks) lock(request string) (unlock func()) {
	mutex := &l[crc32.ChecksumIEEE([]byte(request))%uint32(len(l))]
	mutex.Lock()
	return mutex.Unlock
}
