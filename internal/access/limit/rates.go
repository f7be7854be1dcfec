package limit

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/turnway/turnway/internal/base/fault"
)

// A rate is a limit on how much of something may be used in a minute.
type rate struct {
	setting string
	// usage completes "this address may", and takes the limit.
	usage string
}

// A rateCharge is an amount to count against one source's rate.
type rateCharge struct {
	rate   *rate
	share  share
	amount int
}

// A bucket names one source's use of one rate.
type bucket struct {
	rate   *rate
	source source
}

func (c rateCharge) bucket() bucket { return bucket{rate: c.rate, source: c.share.source} }

// refillTime is how long the bucket takes to gain this amount back.
func (c rateCharge) refillTime(amount int) time.Duration {
	return time.Duration(float64(amount) / float64(c.share.limit) * float64(time.Minute))
}

// rateBuckets are token buckets that each hold a minute's worth. A bucket is kept as the
// time when it will be full again. They are safe for concurrent use.
type rateBuckets struct {
	mu     sync.Mutex
	fullAt map[bucket]time.Time
	swept  time.Time
}

// charge counts all the charges if each has room and next succeeds, and otherwise none.
// An amount above a minute's worth has room in a full bucket, and leaves it in debt.
func (b *rateBuckets) charge(charges []rateCharge, next func() error) error {
	if len(charges) == 0 {
		return next()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	for _, c := range charges {
		needed := c.refillTime(min(c.amount, c.share.limit))
		wait := max(0, b.fullAt[c.bucket()].Sub(now)) + needed - time.Minute
		if wait > 0 {
			why := fmt.Sprintf("%v may "+c.rate.usage+" a minute", c.share.source, c.share.limit)
			return refusal(fault.RateLimited, c.rate.setting, wait, why)
		}
	}
	if err := next(); err != nil {
		return err
	}
	b.take(charges, now)
	return nil
}

// force counts the charges, even where that leaves a bucket in debt.
func (b *rateBuckets) force(charges []rateCharge) {
	if len(charges) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.take(charges, time.Now())
}

// take also forgets the full buckets, once a minute. The caller holds mu.
func (b *rateBuckets) take(charges []rateCharge, now time.Time) {
	if now.Sub(b.swept) >= time.Minute {
		maps.DeleteFunc(b.fullAt, func(_ bucket, fullAt time.Time) bool { return fullAt.Before(now) })
		b.swept = now
	}
	for _, c := range charges {
		debt := max(0, b.fullAt[c.bucket()].Sub(now))
		b.fullAt[c.bucket()] = now.Add(debt + c.refillTime(c.amount))
	}
}
