package live

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"weir/tests/harness/order"
)

var keys = order.Keys("key", 200)

// newChecker returns a checker that expects the first records of a feed.
func newChecker(records int) *order.Checker {
	checker := &order.Checker{Padding: 30}
	for i := range records {
		checker.Next(keys[i%len(keys)])
	}
	return checker
}

// feed gives a producer its records, taking the keys in turn, and follows the acknowledgements.
type feed struct {
	checker *order.Checker
	rate    int
	// backlog, while set, is how far the feed stays ahead of the acknowledgements, whatever rate that takes.
	backlog atomic.Int64

	mu       sync.Mutex
	progress progress
}

type progress struct {
	acknowledged int
	first, last  time.Time
	// lanes is how many partitions the producer has shown that it knows of.
	lanes int32
}

func (p progress) rate() float64 { return float64(p.acknowledged) / p.last.Sub(p.first).Seconds() }

func (f *feed) acknowledged(lane int32) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := &f.progress
	if p.last = time.Now(); p.acknowledged == 0 {
		p.first = p.last
	}
	p.acknowledged, p.lanes = p.acknowledged+1, max(p.lanes, lane+1)
}

func (f *feed) now() progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.progress
}

// run sends records until enough or abort ends, and then closes the channel.
func (f *feed) run(enough, abort context.Context, out chan<- []order.Record) {
	const tick, mostAtOnce = 2 * time.Millisecond, 1000
	defer close(out)
	made, due := 0, 0.0
	for last := time.Now(); enough.Err() == nil; {
		now := time.Now()
		due, last = f.limit(max(due, float64(made))+now.Sub(last).Seconds()*float64(f.rate)), now
		records := make([]order.Record, max(min(int(due)-made, mostAtOnce), 0))
		for i := range records {
			records[i] = f.checker.Next(keys[made%len(keys)])
			made++
		}
		select {
		case out <- records:
		case <-abort.Done():
			return
		}
		if len(records) < mostAtOnce {
			time.Sleep(tick)
		}
	}
}

// limit returns how many records to have made, when the rate alone calls for due.
func (f *feed) limit(due float64) float64 {
	acknowledged, backlog := f.now().acknowledged, int(f.backlog.Load())
	switch {
	case acknowledged == 0:
		return float64(len(keys)) // the producer is still starting
	case backlog > 0:
		return float64(acknowledged + backlog)
	}
	// A starved producer falls behind by a second at most, and then runs slower.
	return min(due, float64(acknowledged+f.rate))
}
